from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console import chart, service_words, wording
from inbox.console.feed import Feed
from inbox.console.pages import page
from inbox.ledger import wakeups
from inbox.ledger.counts import by_topic
from inbox.models import Box, Message, Pause, Status
from inbox.models.message import BOX_NAMES
from inbox.monitoring import services, status, vitals
from inbox.phrases import phrase, worded

MEANINGS: dict[str, str] = {
    phrase("RECEIVED"): phrase("waiting"),
    phrase("PROCESSING"): phrase("with a worker"),
    phrase("FAILED"): phrase("to be retried"),
    phrase("COMPLETED"): phrase("done"),
    phrase("DEAD"): phrase("needs you"),
}


class Banner(NamedTuple):
    tone: str  # "warn" or "bad"
    words: str
    url: str


def _unwell_vitals() -> Iterator[Banner]:
    for vital in vitals.of_all_apps():
        if not vital.is_well:
            url = "" if vital.screen == "admin:index" else reverse(vital.screen)
            yield Banner("bad", f"{worded(vital.headline)}. {worded(vital.advice)}", url)


BANNERS: list[Callable[[], Iterator[Banner]]] = [_unwell_vitals]  # other apps add theirs


def context(feed: Feed, request: HttpRequest) -> dict[str, Any]:
    if not request.user.has_perm(permissions.VIEW):
        return {}
    topics = status.topics()
    counts = status.counts_by_box(topics)
    swept_at = status.last_sweep()
    chosen_range = request.GET.get("range", "")
    chosen_range = chosen_range if chosen_range in chart.RANGES else "2h"
    drawn, start = chart.of_the_inbox(chart.RANGES[chosen_range])
    since = start.isoformat()
    series_urls = {
        "accepted": wording.list_url(Box.INBOX, received_at__gte=since),
        "completed": wording.list_url(Box.INBOX, status="COMPLETED", finished_at__gte=since),
    }
    still_dead = Message.objects.dead().filter(box=Box.INBOX, finished_at__gte=start)
    return {
        "boxes": {
            (box, BOX_NAMES[box]): [
                (name, MEANINGS[name], rows, wording.list_url(box, status=name))
                for name, rows in by_status.items()
            ]
            for box, by_status in counts.items()
        },
        "dead": sum(by_status[Status.DEAD] for by_status in counts.values()),
        "banners": [banner for source in BANNERS for banner in source()],
        "topics": [
            (
                state,
                {
                    "open": wording.span(state.oldest_open_seconds),
                    "due": wording.span(state.oldest_due_seconds),
                },
                wording.list_url(state.topic.box, status="OPEN", topic=state.topic.name),
            )
            for state in topics
        ],
        "services": [
            *(service_words.line(state) for state in services.states()),
            *(service_words.channel_line(*each) for each in vitals.channel_states()),
        ],
        "chores": [
            (state, state.went_well_at and wording.ago(state.went_well_at))
            for state in status.chores()
        ],
        "sweep_is_stale": status.is_stale(swept_at),
        "inbox_enabled": settings.ENV.INBOX_ENABLED,
        "chart": drawn,
        "range": chosen_range,
        "legend": [(series, drawn.totals[series], url) for series, url in series_urls.items()],
        # The chart counts failures as they happen. Those that were mended since are on no list.
        "still_dead": (
            still_dead.count(),
            wording.list_url(Box.INBOX, status="DEAD", finished_at__gte=since),
        ),
        **feed.dashboard_context(),
        **feed.own_work(request),
    }


def pause(request: HttpRequest, topic: str) -> HttpResponse:
    permissions.require(request, permissions.MEND)
    shown = status.known_topics(by_topic())
    if topic not in shown:
        raise Http404
    label = shown[topic].label
    if request.method != "POST":
        is_paused = Pause.objects.filter(topic=topic).exists()
        verb = _("Resume") if is_paused else _("Pause")
        title = f"{verb}: {worded(label)}"
        return page(request, "console/pause.html", title, verb=verb, is_paused=is_paused)

    # The button says which way it goes, so a second click does not undo the first.
    resuming = "resume" in request.POST
    if resuming:
        changed = bool(Pause.objects.filter(topic=topic).delete()[0])
        wakeups.wake(topic)
    else:
        changed = Pause.objects.get_or_create(topic=topic)[1]
    if changed:
        audit.record(
            audit.web_user(request), phrase("resume") if resuming else phrase("pause"), label
        )
        now_is = _("{topic}: running.") if resuming else _("{topic}: paused.")
    else:
        now_is = _("{topic}: running already.") if resuming else _("{topic}: paused already.")
    messages.success(request, now_is.format(topic=worded(label)))
    return redirect("admin:index")
