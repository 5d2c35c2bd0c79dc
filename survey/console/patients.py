"""The list of patients to check, and a patient's page: details, surveys and what staff can do."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.models import Message
from inbox.phrases import phrase
from survey.console import access, masks
from survey.models import Concern, GuestAccount
from survey.patients import accounts, birth_dates, concerns, consents, declines, identity, messages

MOST_SURVEYS = 100
MOST_CONCERNS = 200


def list_concerns(request: HttpRequest) -> HttpResponse:
    """List the doubts about who holds a link."""
    permissions.require(request, permissions.VIEW, "survey.view_assignment")
    visible = concerns.one_for_each_order(access.concerns_visible_to(request.user)).order_by("pk")
    oldest = visible.select_related("assignment__recipient__account")[:MOST_CONCERNS]
    rows = [(each, masks.mask(each.assignment.recipient.account.name, first=1)) for each in oldest]
    more = visible.count() - len(rows)
    return page(request, "survey/concerns.html", _("Patients to check"), rows=rows, more=more)


def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, "survey.view_assignment")
    account = access.patient_or_404(request, pk)
    all_surveys = accounts.surveys_of(account)
    visible = access.surveys_visible_to(request.user, all_surveys)
    surveys = list(visible.select_related("form", "task").order_by("-pk")[:MOST_SURVEYS])
    subjects = [survey.subject for survey in surveys]
    audit.record(audit.web_user(request), phrase("view patient"), "", subjects=subjects)

    doubted = Concern.objects.filter(assignment__in=visible, kind=Concern.Kind.DOUBTFUL_ANSWER)
    own_subjects = map(messages.subject_of, identity.all_keys(account.patient_key))
    may_see_consents = request.user.has_perm("survey.record_decline")
    return page(
        request,
        "survey/patient.html",
        _("Patient {name}").format(name=masks.mask(account.name, first=1)),
        **facts_context(account),
        surveys=surveys,
        other_surveys=all_surveys.count() - len(surveys),
        doubted=list(
            concerns.one_for_each_order(doubted).select_related("assignment__form").order_by("pk")
        ),
        is_reported=concerns.wrong_number_reports(account.patient_key).exists(),
        consents=list(consents.current_by_code(visible).values()) if may_see_consents else [],
        timelines=[each for each in own_subjects if Message.objects.filter(subject=each).exists()],
    )


def facts_context(account: GuestAccount) -> dict[str, Any]:
    """The context of the template `survey/patient_facts.html`."""
    return {
        "account": account,
        "patient": masks.masked_details(account),
        "refusals": declines.find_refusals(declines.Addressee.of(account)),
        "is_locked": birth_dates.is_locked(account),
    }
