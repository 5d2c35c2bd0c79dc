"""How things stand, for the dashboard, the commands, the metrics and the alerts alike."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Count, Max, Min, Q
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
        """One bad round is enough for a daily chore. A frequent chore soon tries again."""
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
        for name, topic in _with_unknown_topics(by_topic).items()
    ]


def _with_unknown_topics(by_topic: dict[str, Counter[str]]) -> dict[str, Topic]:
    """The registered topics, and any whose app was removed while rows were open or DEAD."""
    found = dict(TOPICS)
    unsettled = (*OPEN, Status.DEAD)
    for name, rows in by_topic.items():
        if name not in TOPICS and any(rows[status] for status in unsettled):
            row = Message.objects.filter(topic=name, status__in=unsettled).only("box").first()
            found[name] = named(name, Box(row.box) if row else Box.INBOX)
    return found


def _oldest_open(topic: str) -> Message | None:
    rows = Message.objects.filter(topic=topic, finished_at=None).order_by(OPEN_SINCE)
    return rows.only("subject", "received_at", "requeued_at", "cause", "phrases").first()


def chores() -> list[ChoreState]:
    heartbeats = Heartbeat.objects.in_bulk()
    return [
        ChoreState(each, heartbeats.get(each.name)) for each in chore_registry.list_registered()
    ]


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
    """Group the DEAD rows by their stored cause, the largest group first."""
    causes = Message.objects.dead().values("box", "cause", "remedy")
    groups: Any = causes.annotate(
        rows=Count("id"),
        since=Min("finished_at"),
        latest=Max("finished_at"),
        example=Max("id", filter=Q(phrases__isnull=False)),  # a row that has the cause's recipe
    ).order_by("-rows", "cause")
    examples = Message.objects.filter(id__in=[group["example"] for group in groups])
    recipes = dict(examples.values_list("id", "phrases__cause"))
    for group in groups:
        group["cause"] = restored(group["cause"], recipes.get(group.pop("example")))
    return [DeadGroup(**group) for group in groups]


def seconds_since(moment: datetime) -> float:
    return max(0, (timezone.now() - moment).total_seconds())
