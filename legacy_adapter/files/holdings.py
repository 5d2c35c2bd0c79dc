"""What we hold about many surveys and patients, in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from inbox.models import Message, Status
from inbox.models.message import OPEN
from legacy_adapter import handler
from survey import keys, references
from survey.models import Assignment, GuestAccount

KEYS_PER_QUERY = 5000
MOST_LOST_ZEROS = 8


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
    def is_sent(self) -> bool:
        """It is registered, or about to be."""
        return bool(self.survey) or any(m.is_open and m.kind == "SEND" for m in self.messages)


def inbox() -> QuerySet[Message]:
    return Message.objects.filter(topic=handler.TOPIC.name).exclude(subject="")  # for the index


def of(numbers: Iterable[str]) -> dict[str, Holding]:
    """By survey number. Messages are read first, so that one that completes now is not missed."""
    number_of = {keys.subject(number): number for number in numbers}
    found: dict[str, Holding] = defaultdict(Holding)
    for subjects in _in_parts(number_of):
        messages = inbox().filter(subject__in=subjects)
        columns = ("id", "subject", "reference", "status", "dismissed_at")
        for pk, subject, reference, status, dismissed_at in sorted(messages.values_list(*columns)):
            dispatch_id = references.identify(reference).message
            arrived = Arrived(pk, reference["kind"], dispatch_id, status, bool(dismissed_at))
            found[number_of[subject]].messages.append(arrived)
        surveys = Assignment.objects.select_related("form", "task", "recipient__account")
        unneeded = ("number", "newest_reference", "echoes", "consents")
        for survey in surveys.filter(subject__in=subjects).defer(*unneeded):
            found[number_of[survey.subject]].survey = survey
    return found


def surveys_with_other_zeros(numbers: Iterable[str]) -> set[str]:
    """Those of the numbers that we hold with more or fewer zeros in front."""
    twins = {keys.subject(twin): number for number in numbers for twin in _twins(number)}
    return {
        twins[subject]
        for part in _in_parts(twins)
        for rows in (inbox().exclude(status=Status.DEAD), Assignment.objects)
        for subject in rows.filter(subject__in=part).values_list("subject", flat=True)
    }


def patients_only_with_more_zeros(numbers: set[str]) -> set[str]:
    twins = ((twin, number) for number in numbers for twin in _twins(number))
    longer = {keys.patient(twin): number for twin, number in twins if len(twin) > len(number)}
    suspects = _patients_among(longer)
    return suspects - _patients_among({keys.patient(number): number for number in suspects})


def is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _patients_among(number_of: dict[str, str]) -> set[str]:
    return {
        number_of[key]
        for part in _in_parts(number_of)
        for key in GuestAccount.objects.filter(patient_key__in=part).values_list(
            "patient_key", flat=True
        )
    }


def _twins(number: str) -> Iterator[str]:
    if is_digits(number):
        bare = number.lstrip("0") or "0"
        spellings = ("0" * zeros + bare for zeros in range(MOST_LOST_ZEROS + 1))
        yield from (each for each in spellings if each != number)


def _in_parts(digests: Iterable[str]) -> Iterator[list[str]]:
    every = list(digests)
    for start in range(0, len(every), KEYS_PER_QUERY):
        yield every[start : start + KEYS_PER_QUERY]
