"""What we hold about many surveys and patients, in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from inbox.models import Message, Status
from inbox.models.message import OPEN
from legacy_adapter.intake import handler
from legacy_adapter.intake.message import LegacyMessage
from survey.lifecycle import references
from survey.models import Assignment, hashes
from survey.patients.numbers import twins_of

KEYS_PER_QUERY = 5000


class Arrived(NamedTuple):
    """A message about a survey."""

    id: int
    kind: str
    dispatch_id: str
    status: str
    is_dismissed: bool

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def is_dead(self) -> bool:
        return self.status == Status.DEAD


@dataclass
class Holding:
    survey: Assignment | None = None
    messages: list[Arrived] = field(default_factory=list)  # oldest first

    @property
    def waiting_send(self) -> Arrived | None:
        sends = (each for each in reversed(self.messages) if each.is_open and each.kind == "SEND")
        return next(sends, None)

    @property
    def is_sent(self) -> bool:
        """It is registered, or about to be."""
        return bool(self.survey or self.waiting_send)


def inbox() -> QuerySet[Message]:
    return Message.objects.filter(topic=handler.TOPIC.name).exclude(subject="")  # for the index


def of(numbers: Iterable[str]) -> dict[str, Holding]:
    """By survey number. Messages are read first, so that one that completes now is not missed."""
    number_of = {hashes.subject(number): number for number in numbers}
    found: dict[str, Holding] = defaultdict(Holding)
    for subjects in _in_parts(number_of):
        messages = inbox().filter(subject__in=subjects)
        columns = ("id", "subject", "reference", "status", "dismissed_at")
        for pk, subject, reference, status, dismissed_at in sorted(messages.values_list(*columns)):
            dispatch_id = references.identify(reference).message
            arrived = Arrived(pk, reference["kind"], dispatch_id, status, bool(dismissed_at))
            found[number_of[subject]].messages.append(arrived)
        surveys = Assignment.objects.select_related(
            "form", "task", "schedule", "recipient__account"
        )
        unneeded = ("number", "newest_reference", "echoes", "consents")
        for survey in surveys.filter(subject__in=subjects).defer(*unneeded):
            found[number_of[survey.subject]].survey = survey
    return found


def surveys_with_other_zeros(numbers: Iterable[str]) -> set[str]:
    """Those of the numbers that we hold with more or fewer zeros in front."""
    twins = {hashes.subject(twin): number for number in numbers for twin in twins_of(number)}
    return {
        twins[subject]
        for part in _in_parts(twins)
        for rows in (inbox().exclude(status=Status.DEAD), Assignment.objects)
        for subject in rows.filter(subject__in=part).values_list("subject", flat=True)
    }


def readings_of(ids: Iterable[int]) -> dict[int, LegacyMessage]:
    """What was read from these messages, unless it has been wiped."""
    rows = Message.objects.filter(id__in=list(ids)).values_list("id", "reading")
    return {pk: LegacyMessage(reading) for pk, reading in rows if reading}


def _in_parts(digests: Iterable[str]) -> Iterator[list[str]]:
    every = list(digests)
    for start in range(0, len(every), KEYS_PER_QUERY):
        yield every[start : start + KEYS_PER_QUERY]
