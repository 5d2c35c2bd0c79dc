"""What has become of a refused dispatch's survey since, and so whether to take the dispatch in."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum

from inbox.models import Message, Status
from inbox.phrases import phrase
from inbox.topics import Reading
from legacy_adapter import handler
from legacy_adapter.message import LegacyMessage
from legacy_adapter.models import RefusedRequest
from legacy_adapter.receiving import REPEATED
from survey import keys
from survey.models import Assignment, Task
from survey.notices import phone_numbers

CLOSED_BY = {"CANCEL": Task.Status.CANCELLED, "SUBMIT": Task.Status.SUBMITTED}


class Finding(Enum):
    """Each value is the sentence that the operator reads."""

    NEW = phrase("Taken in.")
    RESEND = phrase("Taken in as a resend of a registered survey: its patient is messaged again.")
    UNDOES = phrase("Taken in, and cancels a survey that has been sent since.")
    ARRIVED = phrase("Skipped: it has been imported or sent again meanwhile.")
    CLOSED = phrase("Skipped: its survey has been cancelled or answered meanwhile.")
    CALLED_OFF = phrase("Skipped: a CANCEL or SUBMIT of its survey has come meanwhile.")
    OTHER_NUMBER = phrase(
        "Skipped: it has been imported or sent again meanwhile, with another mobile number. "
        "Check on the survey's timeline that the right number is registered."
    )

    @property
    def is_skipped(self) -> bool:
        return self not in (Finding.NEW, Finding.RESEND, Finding.UNDOES)

    @property
    def needs_nobody(self) -> bool:
        return self in (Finding.ARRIVED, Finding.CLOSED)


@dataclass
class History:
    """One survey, and the messages about it that were stored after the refusal, oldest first."""

    refused_at: datetime
    survey: Assignment | None = None
    messages: list[Message] = field(default_factory=list)
    # Without those taken in from earlier refused requests, which the hospital sent before this one.
    later: list[Message] = field(default_factory=list)


def findings(row: RefusedRequest, dispatches: list[Reading]) -> list[Finding]:
    """One for each of the request's dispatches, which may lack values."""
    messages = [LegacyMessage(values) for values in dispatches]
    histories = _histories(row, {keys.subject(each.survey_number) for each in messages})
    found = [_finding(each, histories[keys.subject(each.survey_number)]) for each in messages]
    # Where a survey's last dispatch is skipped, an earlier one must not get the last word.
    last = {each.survey_number: finding for each, finding in zip(messages, found, strict=True)}
    return [
        last[each.survey_number] if last[each.survey_number].is_skipped else finding
        for each, finding in zip(messages, found, strict=True)
    ]


def _histories(row: RefusedRequest, subjects: set[str]) -> dict[str, History]:
    histories: dict[str, History] = defaultdict(lambda: History(row.first_at))
    rows = Message.objects.filter(topic=handler.TOPIC.name, subject__in=subjects)
    since = list(rows.exclude(subject="").filter(received_at__gt=row.first_at).order_by("id"))
    ids = [message.pk for message in since]
    earlier = RefusedRequest.objects.filter(pk__lt=row.pk, message_ids__overlap=ids)
    taken_in = {pk for each in earlier.values_list("message_ids", flat=True) for pk in each or []}
    for message in since:
        histories[message.subject].messages.append(message)
        if message.pk not in taken_in:
            histories[message.subject].later.append(message)
    surveys = Assignment.objects.select_related("form", "task", "recipient__account")
    for survey in surveys.filter(subject__in=subjects):
        histories[survey.subject].survey = survey
    return histories


def _finding(dispatch: LegacyMessage, history: History) -> Finding:
    if not dispatch.survey_number or dispatch.reading.get("msgType", "") is None:
        return Finding.NEW
    if history.messages and _is_a_retry_of(history.messages[-1], dispatch):
        return Finding.ARRIVED
    later = [each for each in history.later if _may_be_the_same(dispatch, each)]
    if dispatch.kind == "SEND":
        return _of_a_send(dispatch, later, history)
    if _standing(later, dispatch.kind) or _closed_since(history) == CLOSED_BY[dispatch.kind]:
        return Finding.ARRIVED
    undoes = dispatch.kind == "CANCEL" and _standing(later, "SEND")
    return Finding.UNDOES if undoes else Finding.NEW


def _of_a_send(dispatch: LegacyMessage, later: list[Message], history: History) -> Finding:
    survey, is_closed = history.survey, bool(_closed_since(history))
    if is_closed or (later and later[-1].reference["kind"] in CLOSED_BY):
        return Finding.CLOSED if survey and not survey.task.takes_answers else Finding.CALLED_OFF

    if sends := _standing(later, "SEND"):
        numbers = [_mobile_in(each.reading or {}) for each in reversed(sends)]
        their_number = next(filter(None, numbers), survey.recipient.phone if survey else None)
    elif survey and _was_registered_at_once(dispatch, survey, history):
        their_number = survey.recipient.phone
    else:
        return Finding.RESEND if survey and not survey.task.is_answered else Finding.NEW

    number = _mobile_in(dispatch.reading)
    if number in (None, their_number):
        return Finding.ARRIVED
    if their_number is None:  # nobody has been messaged, and this dispatch has the number
        return Finding.NEW
    return Finding.OTHER_NUMBER


def _is_a_retry_of(message: Message, dispatch: LegacyMessage) -> bool:
    other = LegacyMessage(message.reading or {})
    is_alike = all(
        other.text(name) == dispatch.text(name) for name in ("patno", "formCd", *REPEATED)
    )
    return is_alike and other.kind == dispatch.kind and message.status != Status.DEAD


def _may_be_the_same(dispatch: LegacyMessage, message: Message) -> bool:
    """Whether the two are about one patient and form, as far as both name them."""
    patient_key = dispatch.patient_number and keys.patient(dispatch.patient_number)
    pairs = [(patient_key, message.owner_key), (dispatch.form_code, message.reference["form"])]
    return all(ours == theirs for ours, theirs in pairs if ours and theirs)


def _standing(messages: list[Message], kind: str) -> list[Message]:
    alive = (each for each in messages if each.status != Status.DEAD)
    return [each for each in alive if each.reference["kind"] == kind]


def _was_registered_at_once(dispatch: LegacyMessage, survey: Assignment, history: History) -> bool:
    """Under the rollback switch a message leaves no row, so only the survey shows that it came."""
    is_hers = (
        not dispatch.patient_number or keys.patient(dispatch.patient_number) == survey.patient_key
    )
    return is_hers and not history.messages and survey.registered_at > history.refused_at


def _closed_since(history: History) -> str:
    """The survey's status, if it has closed since the refusal and no message accounts for that."""
    task = history.survey.task if history.survey and not history.messages else None
    if task and task.closed_at and task.closed_at > history.refused_at:
        return task.status
    return ""


def _mobile_in(values: Reading) -> str | None:
    return phone_numbers.mobile_number(values.get("mblNo") or "")
