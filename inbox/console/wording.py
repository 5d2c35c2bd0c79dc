"""A row's state in an operator's words."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from django.db.models import Exists, OuterRef, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inbox import topics
from inbox.models import Box, Message, Pause, Status
from inbox.models.message import MessageQuerySet
from inbox.monitoring.status import seconds_since
from inbox.phrases import joined, phrase, phrase_in
from inbox.topics import Aftermath, Identifiers

LISTS = {Box.INBOX.value: "inboxmessage", Box.OUTBOX.value: "outboxentry"}

# Codes that the screens add to those of `Status`.
OPEN = gettext_noop("OPEN")
DISMISSED = gettext_noop("DISMISSED")
CORRECTED = gettext_noop("CORRECTED")


def list_url(box: str, **filters: str) -> str:
    return f"{reverse(f'admin:inbox_{LISTS[box]}_changelist')}?{urlencode(filters)}"


def format_time(moment: datetime) -> str:
    local = timezone.localtime(moment)
    return f"{local:%H:%M}" if local.date() == timezone.localdate() else f"{local:%Y-%m-%d %H:%M}"


def format_duration(seconds: float) -> str:
    for words, size in ((_("{n} days"), 86400), (_("{n} h"), 3600), (_("{n} min"), 60)):
        if seconds >= 2 * size:
            return words.format(n=round(seconds / size))
    return _("{n} s").format(n=round(seconds))


def format_ago(moment: datetime) -> str:
    return _("{span} ago").format(span=format_duration(seconds_since(moment)))


def describe(message: Message) -> str:
    with suppress(Exception):  # a row that its topic cannot read must still be shown
        return topics.named(message.topic).describe(message.reference)
    return _("{topic} (unreadable)").format(topic=message.topic)


def identifiers(message: Message) -> Identifiers:
    with suppress(Exception):
        return topics.named(message.topic).identify(message.reference)
    return Identifiers()


def aftermaths(messages: Iterable[Message]) -> dict[int, Aftermath]:
    """Ask the topics how the work of the COMPLETED rows turned out. The answer is by id."""
    completed = [row for row in messages if row.status == Status.COMPLETED]
    found: dict[int, Aftermath] = {}
    for name in {row.topic for row in completed}:
        if look_up := topics.named(name).aftermaths:
            rows = [row for row in completed if row.topic == name]
            answers = zip(rows, look_up([row.reference for row in rows]), strict=True)
            found |= {row.pk: aftermath for row, aftermath in answers if aftermath}
    return found


def state(message: Message) -> str:
    if message.corrected_by:
        return CORRECTED
    return DISMISSED if message.dismissed_at else message.status


def annotate_for_status(messages: MessageQuerySet) -> MessageQuerySet:
    """Add what `describe_statuses` needs, so that it makes no query for each row."""
    current = Message.objects.current().filter(topic=OuterRef("topic"), subject=OuterRef("subject"))
    return messages.defer("payload").annotate(
        current_id=Subquery(current.values("id")),
        is_paused=Exists(Pause.objects.filter(topic=OuterRef("topic"))),
    )


def describe_statuses(rows: list[Message]) -> dict[int, Aftermath]:
    """By id, the state and the note that lists and timelines show for each row."""
    known = aftermaths(rows)
    return {row.pk: known.get(row.pk) or Aftermath(state(row), _explain(row)) for row in rows}


def _explain(message: Message) -> str:
    """Why the row waits, or why it failed."""
    if message.status == Status.COMPLETED:
        return ""
    cause = phrase_in(message, "cause")
    if message.status == Status.DEAD:
        return cause
    why, seconds = _why_open(message, cause), seconds_since(message.open_since)
    if seconds < 60:
        return why
    return phrase("{why} (open for {span})", why=why, span=format_duration(seconds))


def _why_open(message: Message, cause: str) -> str:
    if message.topic not in topics.TOPICS:
        return phrase("no app handles its topic")
    if message.status == Status.PROCESSING:
        if message.giving_up:
            return phrase("with a worker now; DEAD unless it succeeds")
        return phrase("with a worker now")
    if message.due_at is None:
        ahead = message.current_id  # type: ignore[attr-defined]
        return phrase("behind #{id}", id=ahead) if ahead else phrase("waiting for the sweep")
    if message.is_paused:  # type: ignore[attr-defined]
        return phrase("its topic is paused")
    if message.outage_since:
        return phrase("{cause} since {time}", cause=cause, time=format_time(message.outage_since))
    return joined("; ", [cause, _when_due(message.status, message.due_at)])


def _when_due(status: str, due_at: datetime) -> str:
    seconds = (due_at - timezone.now()).total_seconds()
    if seconds <= 0:
        return phrase("due for {span}, waiting for a worker", span=format_duration(-seconds))
    if status == Status.FAILED:
        return phrase("retry in {span}", span=format_duration(seconds))
    return phrase("due in {span}", span=format_duration(seconds))
