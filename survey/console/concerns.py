"""The list of doubts about who holds a link."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from inbox.access import permissions
from inbox.console.pages import page
from survey.console import departments
from survey.console.masks import mask

MOST_SHOWN = 200


def show(request: HttpRequest) -> HttpResponse:
    permissions.require(request, permissions.VIEW, "survey.view_assignment")
    concerns = departments.concerns_visible_to(request.user).order_by("pk")
    oldest = concerns.select_related("assignment__recipient__account")[:MOST_SHOWN]
    rows = [(each, mask(each.assignment.recipient.account.name, first=1)) for each in oldest]
    more = concerns.count() - len(rows)
    return page(request, "survey/concerns.html", _("Patients to check"), rows=rows, more=more)
