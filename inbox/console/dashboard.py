from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inbox.access import audit, permissions
from inbox.console import bars, service_words, wording
from inbox.console.feed import Feed
from inbox.console.pages import page
from inbox.ledger import counts, wakeups
from inbox.models import Box, Message, Pause, Status
from inbox.models.message import BOX_NAMES
from inbox.monitoring import services, status, vitals
from inbox.phrases import phrase, worded
from inbox.topics import names_in

MEANINGS: dict[str, str] = {
    gettext_noop("RECEIVED"): phrase("waiting"),
    gettext_noop("PROCESSING"): phrase("with a worker"),
    gettext_noop("FAILED"): phrase("to be retried"),
    gettext_noop("COMPLETED"): phrase("done"),
    gettext_noop("DEAD"): phrase("needs you"),
}
SERIES = (gettext_noop("accepted"), gettext_noop("completed"), gettext_noop("failed"))
STEP_BY_RANGE = {"2h": counts.PERIOD, "24h": timedelta(hours=1)}
STEPS = 24


class Banner(NamedTuple):
    tone: str  # "warn" or "bad"
    words: str
    url: str


def unwell_vitals() -> Iterator[Banner]:
    for vital in vitals.measure_all():
        if not vital.is_well:
            url = "" if vital.screen == "admin:index" else reverse(vital.screen)
            yield Banner("bad", f"{worded(vital.headline)}. {worded(vital.advice)}", url)


BANNERS: list[Callable[[], Iterator[Banner]]] = [unwell_vitals]  # other apps add theirs


def make_context(feed: Feed, request: HttpRequest) -> dict[str, Any]:
    if not request.user.has_perm(permissions.VIEW):
        return {}
    topics = status.topics()
    by_box = status.counts_by_box(topics)
    return {
        "boxes": [_describe_box(box, by_status) for box, by_status in by_box.items()],
        "dead": sum(by_status[Status.DEAD] for by_status in by_box.values()),
        "banners": [banner for source in BANNERS for banner in source()],
        "topics": [_describe_topic(state) for state in topics],
        "services": [
            *(service_words.service_line(state) for state in services.states()),
            *(service_words.channel_line(*each) for each in vitals.channel_states()),
        ],
        "chores": [
            (state, wording.format_ago(state.went_well_at) if state.went_well_at else "")
            for state in status.chores()
        ],
        "sweep_is_stale": status.is_stale(status.last_sweep()),
        "inbox_enabled": settings.ENV.INBOX_ENABLED,
        **_describe_chart(request),
        **feed.dashboard_context(),
        **feed.own_work(request),
    }


def _describe_box(box: str, by_status: dict[str, int]) -> dict[str, Any]:
    cells = [
        (name, MEANINGS[name], rows, wording.list_url(box, status=name))
        for name, rows in by_status.items()
    ]
    return {"code": box, "name": BOX_NAMES[box], "cells": cells}


def _describe_topic(state: status.TopicState) -> tuple[status.TopicState, dict[str, str], str]:
    """The topic's state, the ages of its oldest rows, and the address of its open rows."""
    ages = {"open": state.oldest_open_seconds, "due": state.oldest_due_seconds}
    url = wording.list_url(state.topic.box, status="OPEN", topic=state.topic.name)
    return state, {name: wording.format_duration(seconds) for name, seconds in ages.items()}, url


def _describe_chart(request: HttpRequest) -> dict[str, Any]:
    chosen_range = "24h" if request.GET.get("range") == "24h" else "2h"
    step = STEP_BY_RANGE[chosen_range]
    now = timezone.now()
    start = now - (now - datetime.fromtimestamp(0, UTC)) % step - (STEPS - 1) * step
    flow = counts.flow(names_in(Box.INBOX), start, step)
    steps = [(f"{timezone.localtime(start + n * step):%H:%M}", flow[n]) for n in range(STEPS)]
    chart, since = bars.draw(SERIES, steps), start.isoformat()
    urls = {
        "accepted": wording.list_url(Box.INBOX, received_at__gte=since),
        "completed": wording.list_url(Box.INBOX, status="COMPLETED", finished_at__gte=since),
    }
    return {
        "chart": chart,
        "range": chosen_range,
        "legend": [(series, chart.totals[series], url) for series, url in urls.items()],
        # The chart counts failures as they happen. Those that were mended since are on no list.
        "still_dead": Message.objects.dead().filter(box=Box.INBOX, finished_at__gte=start).count(),
        "still_dead_url": wording.list_url(Box.INBOX, status="DEAD", finished_at__gte=since),
    }


def pause(request: HttpRequest, topic: str) -> HttpResponse:
    permissions.require(request, permissions.MEND)
    labels = {state.topic.name: state.topic.label for state in status.topics()}
    if topic not in labels:
        raise Http404
    label = labels[topic]
    if request.method != "POST":
        is_paused = Pause.objects.filter(topic=topic).exists()
        verb = _("Resume") if is_paused else _("Pause")
        title = f"{verb}: {worded(label)}"
        return page(request, "console/pause.html", title, verb=verb, is_paused=is_paused)

    # The button says which way it goes, so a second click does not undo the first.
    if "resume" in request.POST:
        deleted, _by_model = Pause.objects.filter(topic=topic).delete()
        wakeups.wake(topic)
        action, changed = phrase("resume"), deleted > 0
        now_is = _("{topic}: running.") if changed else _("{topic}: running already.")
    else:
        _pause, changed = Pause.objects.get_or_create(topic=topic)
        action = phrase("pause")
        now_is = _("{topic}: paused.") if changed else _("{topic}: paused already.")
    if changed:
        audit.record(audit.web_user(request), action, label)
    messages.success(request, now_is.format(topic=worded(label)))
    return redirect("admin:index")
