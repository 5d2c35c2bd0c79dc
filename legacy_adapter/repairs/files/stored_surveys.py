"""What we hold about many surveys, read in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from inbox.models import Message, Status
from inbox.models.message import OPEN
from legacy_adapter.intake import handler
from survey.lifecycle import orders, references
from survey.models import Assignment, hashes
from survey.patients.numbers import twins_of

KEYS_PER_QUERY = 5000


class StoredMessage(NamedTuple):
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
class StoredSurvey:
    """What is stored under one survey number."""

    survey: Assignment | None = None
    messages: list[StoredMessage] = field(default_factory=list)  # oldest first

    @property
    def waiting_send(self) -> StoredMessage | None:
        sends = (each for each in reversed(self.messages) if each.is_open and each.kind == "SEND")
        return next(sends, None)

    @property
    def has_send(self) -> bool:
        """Whether the survey is registered, or its SEND is waiting."""
        return bool(self.survey or self.waiting_send)


def survey_messages() -> QuerySet[Message]:
    return Message.objects.filter(topic=handler.TOPIC.name).exclude(subject="")  # for the index


def look_up(numbers: Iterable[str]) -> dict[str, StoredSurvey]:
    """Read the messages before the surveys, so that a SEND that completes now is not missed."""
    number_of = {hashes.subject(number): number for number in numbers}
    found: dict[str, StoredSurvey] = defaultdict(StoredSurvey)
    for subjects in _split(number_of):
        messages = survey_messages().filter(subject__in=subjects)
        columns = ("id", "subject", "reference", "status", "dismissed_at")
        for pk, subject, reference, status, dismissed_at in sorted(messages.values_list(*columns)):
            dispatch_id = references.identify(reference).message
            message = StoredMessage(pk, reference["kind"], dispatch_id, status, bool(dismissed_at))
            found[number_of[subject]].messages.append(message)
        unneeded = ("number", "newest_reference", "echoes", "consents")
        surveys = orders.surveys().filter(subject__in=subjects).defer(*unneeded)
        for subject, survey in orders.current_by_subject(surveys).items():
            found[number_of[subject]].survey = survey
    return found


def find_twins(numbers: Iterable[str]) -> set[str]:
    """Find the survey numbers that we already hold with more or fewer zeros in front."""
    twins = {hashes.subject(twin): number for number in numbers for twin in twins_of(number)}
    return {
        twins[subject]
        for part in _split(twins)
        for rows in (survey_messages().exclude(status=Status.DEAD), Assignment.objects)
        for subject in rows.filter(subject__in=part).values_list("subject", flat=True)
    }


def _split(digests: Iterable[str]) -> Iterator[list[str]]:
    every = list(digests)
    for start in range(0, len(every), KEYS_PER_QUERY):
        yield every[start : start + KEYS_PER_QUERY]
