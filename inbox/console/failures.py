from collections import Counter
from collections.abc import Iterable

from django.contrib import messages
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from inbox import requeue, topics
from inbox.access import permissions
from inbox.console import wording
from inbox.console.feed import Feed
from inbox.console.pages import page
from inbox.models import Message
from inbox.monitoring import status

MOST_GROUPS = 200


def show(feed: Feed, request: HttpRequest) -> HttpResponse:
    permissions.require(request, permissions.VIEW)
    by_cause = requeue.find_superseded(Message.objects.all()).values_list("box", "cause")
    counted = by_cause.annotate(rows=Count("id"))
    superseded = Counter({(box, cause): rows for box, cause, rows in counted})
    corrections = _find_correction_urls()
    dead = status.dead_by_cause()[:MOST_GROUPS]
    steps = feed.next_steps([(group.remedy, group.cause) for group in dead])
    groups = [
        {
            **group._asdict(),
            "superseded": superseded[group.box, group.cause],
            "to_requeue": group.rows - superseded[group.box, group.cause],
            "since": wording.format_time(group.since),
            "rows_url": wording.list_url(group.box, status="DEAD", cause=group.cause),
            "selection": urlencode({"box": group.box, "cause": group.cause}),
            "correction_url": corrections.get((group.box, group.cause)),
            "is_mended": step.is_mended,
            "remedy_link": step.link,
        }
        for group, step in zip(dead, steps, strict=True)
    ]
    return page(request, "console/failures.html", _("Failures"), groups=groups)


def _find_correction_urls() -> dict[tuple[str, str], str]:
    """By box and cause, the address of the screen that corrects the oldest DEAD row."""
    screens = {name: each.correction_screen for name, each in topics.TOPICS.items()}
    dead = Message.objects.dead().filter(topic__in=[name for name in screens if screens[name]])
    oldest = dead.values_list("topic", "box", "cause").annotate(oldest=Min("id"))
    return {
        (box, cause): reverse(f"admin:{screens[topic]}", args=[pk])
        for topic, box, cause, pk in oldest
    }


def offer_requeue(request: HttpRequest, remedies: Iterable[str]) -> None:
    """After something was mended, offer to requeue just the messages that died of it."""
    dead = Message.objects.dead().filter(remedy__in=remedies)
    count = dead.count() - requeue.find_superseded(dead).count()
    if count and request.user.has_perm(permissions.MEND):
        needed = list(dead.values_list("remedy", flat=True).distinct())
        url = reverse("admin:act", args=["requeue"], query={"remedy": needed})
        text = ngettext(
            '{count} message failed for want of this. <a href="{url}">Requeue it</a>',
            '{count} messages failed for want of this. <a href="{url}">Requeue them</a>',
            count,
        )
        messages.warning(request, format_html(text, count=count, url=url))
