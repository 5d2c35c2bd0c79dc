from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from inbox.access import audit, permissions
from inbox.console import chart, wording
from inbox.console.feed import Feed
from inbox.console.pages import page
from inbox.ledger import wakeups
from inbox.models import Box, Pause, Status
from inbox.monitoring import status
from inbox.outbound.service import SERVICES
from inbox.topics import TOPICS

MEANINGS = {
    "RECEIVED": "waiting",
    "PROCESSING": "with a worker",
    "FAILED": "to be retried",
    "COMPLETED": "done",
    "DEAD": "needs you",
}


def context(feed: Feed, request: HttpRequest) -> dict[str, Any]:
    if not request.user.has_perm(permissions.VIEW):
        return {}
    topics = status.topics()
    counts = status.counts_by_box(topics)
    swept_at = status.last_sweep()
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
                (name, MEANINGS[name], rows, wording.list_url(box, status=name))
                for name, rows in by_status.items()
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
        "breakers": [(SERVICES[each.service].label, each) for each in status.breakers()],
        "swept_ago": swept_at and wording.span(status.seconds_since(swept_at)),
        "sweep_is_stale": status.is_stale(swept_at),
        "inbox_enabled": settings.ENV.INBOX_ENABLED,
        "chart": drawn,
        "range": chosen_range,
        "legend": [
            (series, rows, wording.list_url(Box.INBOX, **series_filters[series]))
            for series, rows in drawn.totals.items()
        ],
        **feed.dashboard_context(),
    }


def pause(request: HttpRequest, topic: str) -> HttpResponse:
    permissions.require(request, permissions.MEND)
    if topic not in TOPICS:
        raise Http404
    label = TOPICS[topic].label
    if request.method != "POST":
        verb = "Resume" if Pause.objects.filter(topic=topic).exists() else "Pause"
        return page(request, "console/pause.html", f"{verb}: {label}", verb=verb)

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
