"""A row's state in an operator's words."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from inbox.models import Box, Message, Pause, Status
from inbox.models.message import MessageQuerySet
from inbox.topics import TOPICS, Identifiers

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


def describe(message: Message) -> str:
    topic = TOPICS.get(message.topic)
    return topic.describe(message.reference) if topic else message.topic


def identifiers(message: Message) -> Identifiers:
    topic = TOPICS.get(message.topic)
    return topic.identify(message.reference) if topic else Identifiers()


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
    if message.status == Status.PROCESSING:
        return "with a worker now"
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
