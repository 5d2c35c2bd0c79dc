"""How things stand, for the dashboard, the commands, the metrics and the alerts alike."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Count, Max, Min, Q, QuerySet
from django.utils import timezone

from inbox.background import chores as chore_registry
from inbox.background.chores import Chore
from inbox.ledger import counts
from inbox.models import Box, Heartbeat, Message, Pause, Status
from inbox.models.message import OPEN, OPEN_SINCE
from inbox.phrases import phrase_in, restored
from inbox.sweep import oldest_due
from inbox.topics import TOPICS, Topic, named


@dataclass(frozen=True)
class TopicState:
    topic: Topic
    counts: Counter[str]
    oldest_due_at: datetime | None
    oldest_open: Message | None
    paused_since: datetime | None

    @property
    def open(self) -> int:
        return sum(self.counts[status] for status in OPEN)

    @property
    def oldest_due_seconds(self) -> float:
        return seconds_since(self.oldest_due_at) if self.oldest_due_at else 0

    @property
    def oldest_open_seconds(self) -> float:
        return seconds_since(self.oldest_open.open_since) if self.oldest_open else 0

    @property
    def is_stalled(self) -> bool:
        return bool(self.oldest_open_seconds > settings.ENV.ALERT_OPEN_MINUTES * 60)


@dataclass(frozen=True)
class ChoreState:
    chore: Chore
    heartbeat: Heartbeat | None  # None until a beat has started

    @property
    def went_well_at(self) -> datetime | None:
        return self.heartbeat.at if self.heartbeat else None

    @property
    def problem(self) -> str:
        return phrase_in(self.heartbeat, "problem") if self.heartbeat else ""

    @property
    def is_in_trouble(self) -> bool:
        """One bad round is enough for a daily chore. A frequent one soon has another try."""
        if self.heartbeat is None:
            return False
        waited = timezone.now() - (self.heartbeat.at or self.heartbeat.expected_since)
        return waited > self.chore.late_after or bool(self.chore.daily_at and self.problem)


class DeadGroup(NamedTuple):
    box: str
    cause: str
    remedy: str
    rows: int
    since: datetime
    latest: datetime


def topics() -> list[TopicState]:
    by_topic = counts.by_topic()
    pauses = dict(Pause.objects.values_list("topic", "since"))
    return [
        TopicState(topic, by_topic[name], oldest_due(name), _oldest_open(name), pauses.get(name))
        for name, topic in known_topics(by_topic).items()
    ]


def known_topics(by_topic: Mapping[str, Counter[str]]) -> dict[str, Topic]:
    """Those that are registered, and any other that still has open or DEAD rows."""
    return TOPICS | {
        name: named(name, Box(box))
        for name, rows in by_topic.items()
        if name not in TOPICS and any(rows[status] for status in (*OPEN, Status.DEAD))
        for box in _unsettled(name).values_list("box", flat=True)[:1]
    }


def _unsettled(topic: str) -> QuerySet[Message]:
    return Message.objects.filter(topic=topic, status__in=(*OPEN, Status.DEAD))


def _oldest_open(topic: str) -> Message | None:
    rows = Message.objects.filter(topic=topic, finished_at=None).order_by(OPEN_SINCE)
    return rows.only("subject", "received_at", "requeued_at", "cause", "phrases").first()


def chores() -> list[ChoreState]:
    heartbeats = Heartbeat.objects.in_bulk()
    return [ChoreState(each, heartbeats.get(each.name)) for each in chore_registry.of_all_apps()]


def counts_by_box(states: list[TopicState]) -> dict[str, dict[str, int]]:
    return {
        box: {
            status: sum(state.counts[status] for state in states if state.topic.box == box)
            for status in Status.values
        }
        for box in Box.values
    }


def last_sweep() -> datetime | None:
    return Heartbeat.objects.filter(chore="sweep").values_list("at", flat=True).first()


def is_stale(swept_at: datetime | None) -> bool:
    allowed = timedelta(seconds=max(10, 6 * settings.ENV.INBOX_SWEEP_SECONDS))
    return swept_at is None or timezone.now() - swept_at > allowed


def dead_by_cause() -> list[DeadGroup]:
    """The largest first. A row without a code joins the others by the English that they share."""
    causes = Message.objects.dead().values_list("box", "cause", "remedy")
    groups: Any = causes.annotate(
        rows=Count("id"),
        since=Min("finished_at"),
        latest=Max("finished_at"),
        coded=Max("id", filter=Q(phrases__isnull=False)),
    ).order_by("-rows", "cause")
    coded = Message.objects.filter(id__in=[group[-1] for group in groups])
    recipes = dict(coded.values_list("id", "phrases__cause"))
    return [
        DeadGroup(box, restored(cause, recipes.get(pk)), remedy, rows, since, latest)
        for box, cause, remedy, rows, since, latest, pk in groups
    ]


def seconds_since(moment: datetime) -> float:
    return max(0, (timezone.now() - moment).total_seconds())
