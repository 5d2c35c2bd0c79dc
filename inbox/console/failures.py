from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from inbox import overview
from inbox.console import roles, wording
from inbox.models import Message

if TYPE_CHECKING:
    from inbox.console.site import Console

MOST_GROUPS = 200


def show(site: "Console", request: HttpRequest) -> HttpResponse:
    roles.require(request, roles.VIEW)
    groups = [
        {
            **group,
            "since": wording.clock(group["since"]),
            "rows_url": wording.list_url(group["box"], status="DEAD", cause=group["cause"]),
            "selection": urlencode({"box": group["box"], "cause": group["cause"]}),
            "remedy_link": site.remedy_link(group["remedy"]),
        }
        for group in overview.dead_by_cause()[:MOST_GROUPS]
    ]
    return site.page(request, "console/failures.html", "Failures", groups=groups)


def offer_requeue(request: HttpRequest, remedies: Iterable[str]) -> None:
    """After something was mended, offer to requeue just the messages that died of it."""
    dead = Message.objects.dead().filter(remedy__in=remedies)
    if request.user.has_perm(roles.MEND) and (count := dead.count()):
        needed = list(dead.values_list("remedy", flat=True).distinct())
        url = f"{reverse('admin:act', args=['requeue'])}?{urlencode({'remedy': needed}, True)}"
        text = '{} message(s) failed for want of this. <a href="{}">Requeue them</a>'
        messages.warning(request, format_html(text, count, url))
