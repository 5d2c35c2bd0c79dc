"""A row's state in an operator's words."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from django.db.models import Exists, OuterRef, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from inbox import topics
from inbox.models import Box, Message, Pause, Status
from inbox.models.message import MessageQuerySet
from inbox.monitoring.status import seconds_since
from inbox.topics import Aftermath, Identifiers

LISTS = {Box.INBOX.value: "inboxmessage", Box.OUTBOX.value: "outboxentry"}


def list_url(box: str, **filters: str) -> str:
    return f"{reverse(f'admin:inbox_{LISTS[box]}_changelist')}?{urlencode(filters)}"


def clock(moment: datetime) -> str:
    local = timezone.localtime(moment)
    return f"{local:%H:%M}" if local.date() == timezone.localdate() else f"{local:%Y-%m-%d %H:%M}"


def span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def ago(moment: datetime) -> str:
    return f"{span(seconds_since(moment))} ago"


def describe(message: Message) -> str:
    with suppress(Exception):  # a row that its topic cannot read is the one that most needs showing
        return topics.named(message.topic).describe(message.reference)
    return f"{message.topic} (unreadable)"


def identifiers(message: Message) -> Identifiers:
    with suppress(Exception):
        return topics.named(message.topic).identify(message.reference)
    return Identifiers()


def aftermaths(messages: Iterable[Message]) -> dict[int, Aftermath]:
    """By id, for the COMPLETED rows whose work may still have come to nothing."""
    completed = [row for row in messages if row.status == Status.COMPLETED]
    found: dict[int, Aftermath] = {}
    for name in {row.topic for row in completed}:
        if look_up := topics.named(name).aftermaths:
            rows = [row for row in completed if row.topic == name]
            answers = zip(rows, look_up([row.reference for row in rows]), strict=True)
            found |= {row.pk: aftermath for row, aftermath in answers if aftermath}
    return found


def state(message: Message) -> str:
    return "DISMISSED" if message.dismissed_at else message.status


def explainable(messages: MessageQuerySet) -> MessageQuerySet:
    """Adds what `explain` needs, so that it makes no query of its own."""
    current = Message.objects.current().filter(topic=OuterRef("topic"), subject=OuterRef("subject"))
    return messages.defer("payload").annotate(
        current_id=Subquery(current.values("id")),
        is_paused=Exists(Pause.objects.filter(topic=OuterRef("topic"))),
    )


def explain(message: Message) -> str:
    """Why the row waits, or why it failed."""
    if message.status == Status.COMPLETED:
        return ""
    if message.status == Status.DEAD:
        return message.cause
    seconds = seconds_since(message.open_since)
    return _why_open(message) + (f" (open for {span(seconds)})" if seconds >= 60 else "")


def _why_open(message: Message) -> str:
    if message.topic not in topics.TOPICS:
        return "no app handles its topic"
    if message.status == Status.PROCESSING:
        return "with a worker now" + ("; DEAD unless it succeeds" if message.giving_up else "")
    if message.due_at is None:
        ahead = message.current_id  # type: ignore[attr-defined]
        return f"behind #{ahead}" if ahead else "waiting for the sweep"
    if message.is_paused:  # type: ignore[attr-defined]
        return "its topic is paused"
    if message.outage_since:
        return f"{message.cause} since {clock(message.outage_since)}"
    seconds = (message.due_at - timezone.now()).total_seconds()
    if seconds <= 0:
        when = f"due for {span(-seconds)}, waiting for a worker"
    else:
        when = f"{'retry' if message.status == Status.FAILED else 'due'} in {span(seconds)}"
    return f"{message.cause}; {when}" if message.cause else when
