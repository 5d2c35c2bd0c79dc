"""What became of a survey, queued for whoever reports it. Worded for no hospital in particular."""

from datetime import datetime
from enum import StrEnum, auto
from uuid import UUID, uuid4

from django.utils import timezone
from pydantic import BaseModel, Field

from inbox import ledger
from inbox.topics import Envelope
from survey.models import Assignment

TOPIC = "results"


class Outcome(StrEnum):
    REGISTERED = auto()
    RESENT = auto()
    NOTICE_NOT_WANTED = auto()
    NO_NUMBER = auto()
    ALREADY_ANSWERED = auto()
    SUBMITTED = auto()
    CANCELLED = auto()
    FAILED = auto()
    NOTICE_FAILED = auto()
    ANSWERED = auto()
    ANSWER_VOIDED = auto()


class Event(BaseModel):
    # Random, so that no id is given out again after a restore.
    id: UUID = Field(default_factory=uuid4)
    occurred_at: datetime = Field(default_factory=timezone.now)
    outcome: Outcome
    survey_number: str
    reference: str
    reason: str = ""
    urgent: bool | None = None
    score: int | float | None = None


def queue(event: Event, subject: str, patient_key: str) -> None:
    """Call this inside the transaction that makes the event true."""
    reference = {
        "number": event.survey_number,
        "reference": event.reference,
        "outcome": event.outcome,
    }
    ledger.add(Envelope(TOPIC, subject, event.model_dump_json().encode(), reference, patient_key))


def queue_about(assignment: Assignment, outcome: Outcome, **details: object) -> None:
    """An event that no message of the hospital caused. It carries the newest one's id."""
    event = Event.model_validate(
        {
            "outcome": outcome,
            "survey_number": assignment.number,
            "reference": assignment.newest_reference,
            **details,
        }
    )
    queue(event, assignment.subject, assignment.recipient.account.patient_key)
