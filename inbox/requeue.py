"""Bringing DEAD messages back, in their subjects' order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from inbox import ledger
from inbox.models import Message
from inbox.models.message import MessageQuerySet
from inbox.topics import TOPICS


@dataclass(frozen=True)
class Plan:
    revived: MessageQuerySet
    left_out: MessageQuerySet  # chosen, but superseded


def plan(chosen: MessageQuerySet, include_superseded: bool = False) -> Plan:
    """A subject's later DEAD rows come too: a SEND must not come back without its CANCEL."""
    dead = chosen.dead()
    left_out = dead.none() if include_superseded else dead.superseded()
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

    `dead_by` is when the operator saw the rows. One that has died again since is not the one they
    chose, so a second click does nothing.
    """
    as_seen = Q(finished_at__lte=dead_by) if dead_by else Q()
    subjects = defaultdict(list)
    for message in (
        chosen.dead().filter(as_seen).order_by("id").only("topic", "subject", "reference")
    ):
        subjects[message.topic, message.subject].append(message)

    revived = 0
    for (topic, subject), messages in subjects.items():
        if on_requeue := TOPICS[topic].on_requeue:
            for message in messages:
                on_requeue(message.reference)
        with transaction.atomic():
            ledger.lock(subject)
            still_chosen = Message.objects.filter(as_seen, id__in=[each.id for each in messages])
            rows = plan(still_chosen, include_superseded).revived.filter(subject=subject)
            if ids := list(rows.values_list("id", flat=True)):
                delay = timedelta(minutes=revived / per_minute if per_minute else 0)
                ledger.revive(topic, subject, ids, delay)
        revived += len(ids)
        yield from ids
