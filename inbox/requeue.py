"""Bringing DEAD messages back, in their subjects' order."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef

from inbox import ledger, topics
from inbox.background.heartbeats import run_isolated
from inbox.ledger import pacing
from inbox.models import Message
from inbox.models.message import MessageQuerySet


@dataclass(frozen=True)
class Plan:
    revived: MessageQuerySet
    left_out: MessageQuerySet  # chosen, but superseded


def find_superseded(rows: MessageQuerySet) -> MessageQuerySet:
    """Find the DEAD rows that would do harm by running late, as their topics judge it."""
    harmless = [name for name, topic in topics.TOPICS.items() if not topic.can_be_superseded]
    return rows.dead().exclude(topic__in=harmless).superseded()


def plan(chosen: MessageQuerySet, include_superseded: bool = False) -> Plan:
    """A subject's later DEAD rows come too: a SEND must not come back without its CANCEL."""
    dead = chosen.dead()
    left_out = dead.none() if include_superseded else find_superseded(dead)
    starts = dead.exclude(id__in=left_out.values("id"))
    at_or_before = starts.filter(
        topic=OuterRef("topic"), subject=OuterRef("subject"), id__lte=OuterRef("id")
    )
    revived = Message.objects.dead().filter(Exists(at_or_before), payload__isnull=False)
    return Plan(revived.order_by("id"), left_out.order_by("id"))


def requeue(
    chosen: MessageQuerySet,
    include_superseded: bool = False,
    per_minute: int | None = None,
    dead_by: datetime | None = None,
) -> Iterator[int]:
    """Requeue one subject per transaction, and yield the ids that came back.

    `dead_by` is when the operator saw the rows. A subject in which a row has died or been
    superseded since is not what they chose, and is left alone.
    """
    pace = timedelta(minutes=1 / per_minute) if per_minute else None
    subjects = chosen.dead().ids_by_subject()
    if pace:
        for topic in {topic for topic, _ in subjects}:
            pacing.begin(topic)
    delay = timedelta()
    for (topic, subject), ids in subjects.items():
        own = Message.objects.filter(topic=topic, subject=subject)
        run_isolated(_call_on_requeue, topic, own.filter(id__in=ids))
        with transaction.atomic():
            ledger.lock(subject)
            watched = own if topics.named(topic).can_be_superseded else own.dead()
            if dead_by and watched.filter(id__gte=ids[0], finished_at__gt=dead_by).exists():
                continue
            rows = plan(own.filter(id__in=ids), include_superseded).revived.filter(subject=subject)
            if coming_back := list(rows.values_list("id", flat=True)):
                ledger.revive(topic, subject, coming_back, delay, pace)
        if pace:
            delay += pace * len(coming_back)
        yield from coming_back


def _call_on_requeue(topic: str, rows: MessageQuerySet) -> None:
    if on_requeue := topics.named(topic).on_requeue:
        for reference in rows.values_list("reference", flat=True):
            on_requeue(reference)
