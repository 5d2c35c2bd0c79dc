from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from inbox import audit, overview, wakeups
from inbox.console import chart, roles, wording
from inbox.models import Box, Pause, Status
from inbox.outbound.service import SERVICES
from inbox.topics import TOPICS

if TYPE_CHECKING:
    from inbox.console.site import Console

MEANINGS = {
    "RECEIVED": "waiting",
    "PROCESSING": "with a worker",
    "FAILED": "to be retried",
    "COMPLETED": "done",
    "DEAD": "needs you",
}


def context(site: "Console", request: HttpRequest) -> dict[str, Any]:
    if not request.user.has_perm(roles.VIEW):
        return {}
    topics = overview.topics()
    counts = overview.counts_by_box(topics)
    swept_at = overview.last_sweep()
    chosen_range = request.GET.get("range", "")
    chosen_range = chosen_range if chosen_range in chart.RANGES else "2h"
    drawn = chart.of_the_inbox(chart.RANGES[chosen_range])
    since = drawn.start.isoformat()
    series_filters = {
        "accepted": {"received_at__gte": since},
        "completed": {"status": "COMPLETED", "finished_at__gte": since},
        "failed": {"status": "DEAD", "finished_at__gte": since},
    }
    return {
        "boxes": {
            box: [
                (status, MEANINGS[status], rows, wording.list_url(box, status=status))
                for status, rows in by_status.items()
            ]
            for box, by_status in counts.items()
        },
        "dead": sum(by_status[Status.DEAD] for by_status in counts.values()),
        "topics": [
            (
                state,
                wording.span(state.oldest_due_seconds),
                wording.list_url(state.topic.box, status="OPEN", topic=state.topic.name),
            )
            for state in topics
        ],
        "breakers": [(SERVICES[each.service].label, each) for each in overview.breakers()],
        "swept_ago": swept_at and wording.span(overview.seconds_since(swept_at)),
        "sweep_is_stale": overview.is_stale(swept_at),
        "inbox_enabled": settings.ENV.INBOX_ENABLED,
        "chart": drawn,
        "range": chosen_range,
        "legend": [
            (series, rows, wording.list_url(Box.INBOX, **series_filters[series]))
            for series, rows in drawn.totals.items()
        ],
        **site.dashboard_context(),
    }


def pause(site: "Console", request: HttpRequest, topic: str) -> HttpResponse:
    roles.require(request, roles.MEND)
    if topic not in TOPICS:
        raise Http404
    label = TOPICS[topic].label
    if request.method != "POST":
        verb = "Resume" if Pause.objects.filter(topic=topic).exists() else "Pause"
        return site.page(request, "console/pause.html", f"{verb}: {label}", verb=verb)

    # The button says which way it goes, so a second click does not undo the first.
    resuming = "resume" in request.POST
    if resuming:
        changed = bool(Pause.objects.filter(topic=topic).delete()[0])
        wakeups.wake(topic)
    else:
        _, changed = Pause.objects.get_or_create(topic=topic)
    if changed:
        audit.record(audit.web_user(request), "resume" if resuming else "pause", label)
    messages.success(request, f"{label}: {'running' if resuming else 'paused'}.")
    return redirect("admin:index")
