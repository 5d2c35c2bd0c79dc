"""How things stand, for the dashboard, the commands, the metrics and the alerts alike."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from inbox.ledger import counts
from inbox.models import Box, Breaker, Heartbeat, Message, Pause, Status
from inbox.models.message import OPEN
from inbox.outbound.service import SERVICES
from inbox.sweep import oldest_due
from inbox.topics import TOPICS, Topic


@dataclass(frozen=True)
class TopicState:
    topic: Topic
    counts: Counter[str]
    oldest_due_at: datetime | None
    paused_since: datetime | None

    @property
    def open(self) -> int:
        return sum(self.counts[status] for status in OPEN)

    @property
    def oldest_due_seconds(self) -> float:
        return seconds_since(self.oldest_due_at) if self.oldest_due_at else 0


def topics() -> list[TopicState]:
    by_topic = counts.by_topic()
    pauses = dict(Pause.objects.values_list("topic", "since"))
    return [
        TopicState(topic, by_topic[name], oldest_due(name), pauses.get(name))
        for name, topic in TOPICS.items()
    ]


def counts_by_box(states: list[TopicState]) -> dict[str, dict[str, int]]:
    return {
        box: {
            status: sum(state.counts[status] for state in states if state.topic.box == box)
            for status in Status.values
        }
        for box in Box.values
    }


def breakers() -> list[Breaker]:
    known = Breaker.objects.in_bulk()
    return [known.get(service) or Breaker(service=service) for service in SERVICES]


def last_sweep() -> datetime | None:
    return Heartbeat.objects.filter(chore="sweep").values_list("at", flat=True).first()


def is_stale(swept_at: datetime | None) -> bool:
    allowed = timedelta(seconds=max(10, 6 * settings.ENV.INBOX_SWEEP_SECONDS))
    return swept_at is None or timezone.now() - swept_at > allowed


def dead_by_cause() -> QuerySet:
    groups = Message.objects.dead().values("box", "cause", "remedy")
    return groups.annotate(
        rows=Count("id"), since=Min("finished_at"), latest=Max("finished_at")
    ).order_by("-rows", "cause")


def seconds_since(moment: datetime) -> float:
    return max(0, (timezone.now() - moment).total_seconds())
