"""Whether to take a refused dispatch in, judged by what has happened to its survey since."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum

from django.utils import timezone

from inbox.models import Message, Status
from inbox.phrases import phrase
from inbox.topics import Reading
from legacy_adapter.intake import handler
from legacy_adapter.intake.message import LegacyMessage
from legacy_adapter.intake.receiving import REPEATED
from legacy_adapter.models import RefusedRequest
from legacy_adapter.repairs.files.comparing import is_same_name
from survey.lifecycle import orders
from survey.lifecycle.send_time import SendTime, Timing
from survey.models import Alias, Assignment, Task, hashes
from survey.notices import phone_numbers
from survey.patients import declines, identity
from survey.patients.declines import Addressee
from survey.patients.messages import subject_of
from survey.plans import enrolments

CLOSED_BY = {"CANCEL": Task.Status.CANCELLED, "SUBMIT": Task.Status.SUBMITTED}


class Finding(Enum):
    """What taking a dispatch in does. The value is only shown to the operator."""

    NEW = phrase("Taken in.")
    RESEND = phrase(
        "Taken in as a resend of a registered survey: a notice is scheduled, even if its patient "
        "has had one."
    )
    RESEND_UNWANTED = phrase("Taken in as a resend that asks for no notice, so none is sent.")
    RESEND_DECLINED = phrase(
        "Taken in as a resend. The patient has declined, so no notice is sent."
    )
    RESEND_DECEASED = phrase("Taken in as a resend. The patient has died, so no notice is sent.")
    RESEND_NO_NUMBER = phrase(
        "Taken in as a resend. There is no usable mobile number, so no notice is sent."
    )
    RESEND_NO_TIME = phrase(
        "Taken in as a resend. There is no usable send time, so no notice is scheduled."
    )
    PATIENT_CHANGED = phrase(
        "Taken in without its mobile number: the hospital has since sent a change of this patient, "
        "which was not kept because she had no survey. Unless a newer number is known, no notice "
        "is sent until staff or the hospital give one."
    )
    UNDOES = phrase("Taken in, and cancels a survey that has been sent since.")
    ARRIVED = phrase("Skipped: it has been imported or sent again meanwhile.")
    CLOSED = phrase("Skipped: its survey has been cancelled or answered meanwhile.")
    CALLED_OFF = phrase("Skipped: a CANCEL or SUBMIT of its survey has come meanwhile.")
    OTHER_NUMBER = phrase(
        "Skipped: it has been imported or sent again meanwhile, with another mobile number. "
        "Check on the survey's timeline that the right number is registered."
    )
    OTHER_TIME = phrase(
        "Skipped: it has been imported or sent again meanwhile, but without its send time, and "
        "the survey has another. If the survey's time is wrong, ask the hospital to send it again."
    )
    OTHER_NAME = phrase(
        "Skipped: it has been imported or sent again meanwhile, but without the patient's name, "
        "and the survey has another or none. If that is wrong, ask the hospital to send it again."
    )

    @property
    def is_skipped(self) -> bool:
        return self.needs_nobody or self.is_a_difference or self is Finding.CALLED_OFF

    @property
    def is_a_difference(self) -> bool:
        """The dispatch has a value that its survey lacks, and a person must say which is right."""
        return self in (Finding.OTHER_NUMBER, Finding.OTHER_TIME, Finding.OTHER_NAME)

    @property
    def needs_nobody(self) -> bool:
        return self in (Finding.ARRIVED, Finding.CLOSED)


@dataclass
class History:
    """One survey, and the messages about it that were stored after the refusal, oldest first."""

    refused_at: datetime
    survey: Assignment | None = None
    messages: list[Message] = field(default_factory=list)
    # `messages` without those from earlier refused requests, which the hospital sent first.
    later: list[Message] = field(default_factory=list)


def judge(row: RefusedRequest, dispatches: list[Reading]) -> list[Finding]:
    """Give a finding for each of the request's dispatches, which may lack values."""
    messages = [LegacyMessage(values) for values in dispatches]
    histories = _histories(row, {hashes.subject(each.survey_number) for each in messages})
    changed = _changed_as_strangers(row, messages)
    findings, last_by_survey = [], {}
    for each in messages:
        history = histories[hashes.subject(each.survey_number)]
        if each.patient_number in changed and each.kind in ("SEND", "UPDATE", "MERGE"):
            finding = _judge_dispatch(without_mobile_number(each), history)
            if not finding.is_skipped:
                finding = Finding.PATIENT_CHANGED
        else:
            finding = _judge_dispatch(each, history)
        findings.append(finding)
        last_by_survey[each.survey_number] = finding
    # If a survey's last dispatch is skipped, so are the earlier ones, which would else outlast it.
    for place, each in enumerate(messages):
        if last_by_survey[each.survey_number].is_skipped:
            findings[place] = last_by_survey[each.survey_number]
    return findings


def without_mobile_number(message: LegacyMessage) -> LegacyMessage:
    """The dispatch as it is stored if its finding is PATIENT_CHANGED."""
    reading = {name: value for name, value in message.reading.items() if name != "mblNo"}
    return replace(message, reading=reading)


def _changed_as_strangers(row: RefusedRequest, messages: list[LegacyMessage]) -> set[str]:
    """The numbers of the patients whose change came after the refusal, and was not kept.

    That happens if the request's sender is unproven, since its patients then stay strangers.
    """
    accounts = identity.find_accounts({each.patient_number for each in messages})
    keys = {account.patient_key for account in accounts.values()}
    aliases = Alias.objects.filter(patient_key__in=keys).values_list("key", "patient_key")
    key_by_subject = {subject_of(key): key for key in keys}
    key_by_subject |= {subject_of(prior_key): key for prior_key, key in aliases}
    since = Message.objects.filter(subject__in=key_by_subject, received_at__gt=row.first_at)
    emptied = since.filter(reading=None).exclude(subject="").values_list("subject", flat=True)
    changed = {key_by_subject[subject] for subject in emptied}
    # A patient who had a survey was no stranger. Her change counted, and retention emptied it.
    earlier = Assignment.objects.filter(
        recipient__account__patient_key__in=changed, registered_at__lt=row.first_at
    )
    changed -= set(earlier.values_list("recipient__account__patient_key", flat=True))
    return {number for number, account in accounts.items() if account.patient_key in changed}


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
    surveys = orders.surveys().filter(subject__in=subjects)
    for subject, survey in orders.current_by_subject(surveys).items():
        histories[subject].survey = survey
    return histories


def _judge_dispatch(dispatch: LegacyMessage, history: History) -> Finding:
    has_unreadable_kind = dispatch.reading.get("msgType", "") is None
    if dispatch.is_about_patient or not dispatch.survey_number or has_unreadable_kind:
        return Finding.NEW
    if history.messages and _is_a_retry_of(history.messages[-1], dispatch):
        return Finding.ARRIVED
    later = [each for each in history.later if _may_be_the_same(dispatch, each)]
    if dispatch.kind == "SEND":
        return _judge_send(dispatch, later, history)
    if _not_dead(later, dispatch.kind) or _closed_since(history) == CLOSED_BY[dispatch.kind]:
        return Finding.ARRIVED
    undoes = dispatch.kind == "CANCEL" and _not_dead(later, "SEND")
    return Finding.UNDOES if undoes else Finding.NEW


def _judge_send(dispatch: LegacyMessage, later: list[Message], history: History) -> Finding:
    survey, is_closed = history.survey, bool(_closed_since(history))
    if is_closed or (later and later[-1].reference["kind"] in CLOSED_BY):
        return Finding.CLOSED if survey and not survey.task.takes_answers else Finding.CALLED_OFF

    if sends := _not_dead(later, "SEND"):
        numbers = [LegacyMessage(each.reading or {}).phone for each in reversed(sends)]
        stored_number = next(filter(None, numbers), survey.recipient.phone if survey else None)
    elif survey and _was_registered_at_once(dispatch, survey, history):
        stored_number = survey.recipient.phone
    else:
        return _judge_resend(dispatch, survey, history.refused_at) if survey else Finding.NEW

    if not dispatch.phone or dispatch.phone == stored_number:
        return _judge_repeated_send(dispatch, sends, survey)
    if stored_number is None:  # nobody has been messaged, and this dispatch has the number
        return Finding.NEW
    return Finding.OTHER_NUMBER


def _judge_resend(dispatch: LegacyMessage, survey: Assignment, refused_at: datetime) -> Finding:
    """Foretell whether a notice would follow, by the rules of `registration.send`."""
    is_the_same = _has_same_patient(dispatch, survey) and dispatch.form_code in (
        "",
        survey.ordered_code,
    )
    if survey.task.is_answered or not is_the_same:
        return Finding.NEW  # registration leaves the survey as it is
    account = survey.recipient.account
    if account.has_died or dispatch.tells_of_death:
        return Finding.RESEND_DECEASED
    if not dispatch.wants_notice:
        return Finding.RESEND_UNWANTED
    is_newer = account.phone_at is None or account.phone_at <= refused_at
    phone = dispatch.phone if dispatch.phone != "" and is_newer else account.phone
    refusals = declines.find_refusals(
        Addressee(account.patient_key, hashes.phone(phone), survey.subject)
    )
    if refusals.declined:
        return Finding.RESEND_DECLINED
    if refusals.is_wrong_number or not phone_numbers.mobile_number(phone or ""):
        return Finding.RESEND_NO_NUMBER
    timing = dispatch.send_time.timing
    if timing == Timing.BLANK:
        timing = Timing(survey.schedule.timing)
    return Finding.RESEND if timing == Timing.GIVEN else Finding.RESEND_NO_TIME


def _judge_repeated_send(
    dispatch: LegacyMessage, sends: list[Message], survey: Assignment | None
) -> Finding:
    """A later SEND with a blank time or name does not replace the refused dispatch's value."""
    if survey and survey.task.is_answered:
        return Finding.ARRIVED
    later = [LegacyMessage(each.reading or {}) for each in sends]
    if survey and survey.enrolment:
        has_later_time = any(each.event.is_named for each in later)
        changes_time = enrolments.would_move(survey.enrolment, dispatch.event)
    else:
        has_later_time = any(each.send_time.timing != Timing.BLANK for each in later)
        changes_time = _would_change_time(dispatch.send_time, survey)
    if changes_time and not has_later_time:
        return Finding.OTHER_TIME
    name, stored_name = dispatch.text("patNm"), survey.recipient.name if survey else ""
    has_later_name = any(each.text("patNm") for each in later)
    if name and not has_later_name and not is_same_name(name, stored_name or ""):
        return Finding.OTHER_NAME
    return Finding.ARRIVED


def _would_change_time(time: SendTime, survey: Assignment | None) -> bool:
    """Whether the time is not the survey's. A past time, like a missing survey, means "now"."""
    if time.timing == Timing.BLANK:
        return False
    if time.timing != (survey.schedule.timing if survey else Timing.GIVEN):
        return True
    now, opens_at = timezone.now(), survey.schedule.opens_at if survey else None
    return max(time.moment or now, now) != max(opens_at or now, now)


def _is_a_retry_of(message: Message, dispatch: LegacyMessage) -> bool:
    other = LegacyMessage(message.reading or {})
    is_alike = all(
        other.text(name) == dispatch.text(name)
        for name in ("patno", "formCd", "eventDtm", *REPEATED)
    )
    return is_alike and other.kind == dispatch.kind and message.status != Status.DEAD


def _may_be_the_same(dispatch: LegacyMessage, message: Message) -> bool:
    """Whether the two are about the same patient and form, as far as both name them."""
    ours, theirs = dispatch.form_code, message.reference["form"]
    if ours and theirs and ours != theirs:
        return False
    if not dispatch.patient_number or not message.owner_key:
        return True
    key, other = hashes.patient(dispatch.patient_number), message.owner_key
    return key == other or identity.surviving_key(key) == identity.surviving_key(other)


def _not_dead(messages: list[Message], kind: str) -> list[Message]:
    alive = (each for each in messages if each.status != Status.DEAD)
    return [each for each in alive if each.reference["kind"] == kind]


def _was_registered_at_once(dispatch: LegacyMessage, survey: Assignment, history: History) -> bool:
    """Under the rollback switch a message leaves no row, so only the survey shows that it came."""
    is_new = not history.messages and survey.registered_at > history.refused_at
    return is_new and _has_same_patient(dispatch, survey)


def _has_same_patient(dispatch: LegacyMessage, survey: Assignment) -> bool:
    number = dispatch.patient_number
    return not number or identity.is_patient_of(number, survey)


def _closed_since(history: History) -> str:
    """The survey's status, if it has closed since the refusal and no message accounts for that."""
    if history.survey is None or history.messages:
        return ""
    task = history.survey.task
    return task.status if task.closed_at and task.closed_at > history.refused_at else ""
