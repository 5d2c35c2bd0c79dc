"""What the hospital can do to a survey: send, submit and cancel it.

Each runs inside a transaction that holds the subject's lock, and makes no outside call.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from inbox.crypto.fields import Sealed
from inbox.errors import BusinessError
from inbox.ledger import prepared
from inbox.phrases import coded
from inbox.telemetry import tracing
from survey import declines, keys
from survey import registration_sql as sql
from survey.catalogue import missing
from survey.events import Outcome
from survey.follow_up import unsent
from survey.models import Assignment, Form, Group, GuestAccount, Schedule, Task
from survey.notices.send_time import Timing

FORM_MISSING = coded("form_missing", "Form {form} is not registered")
GROUP_MISSING = coded("group_missing", "Group {group} is not registered")
NOT_DISTRIBUTED = coded("form_not_distributed", "Form {form} is not distributed to group {group}")

DECLINED = {
    declines.Scope.ALL: Outcome.DECLINED_ALL,
    declines.Scope.SURVEY: Outcome.DECLINED_SURVEY,
}
UNTIMED = {Timing.UNREADABLE: Outcome.NO_TIME, Timing.NEVER: Outcome.NEVER_DUE}


class UnknownSurvey(Exception):
    pass


class OtherPatient(Exception):
    """The survey was registered for somebody else."""


class OtherForm(Exception):
    """The survey was registered with another form, whose code is the argument."""


@dataclass(frozen=True)
class Dispatch:
    survey_number: str
    patient_number: str  # to submit or cancel, this and the form's code may be blank
    form_code: str
    dispatch_id: str  # the hospital's own; may be blank
    name: str  # blank keeps the old
    phone: str | None  # blank keeps the old; None was given, but is unusable
    wants_notice: bool
    notice_due_at: datetime  # the time of receipt, unless a later one is given
    echoes: dict[str, str] = field(default_factory=dict)  # what the hospital wants back in results
    timing: Timing = Timing.GIVEN  # BLANK keeps the survey's time, and is "now" for a new survey
    unread_time: str = ""  # what the hospital wrote, if the timing is UNREADABLE


@dataclass(frozen=True)
class Consent:
    code: str
    title: str
    text: str
    required: bool


@dataclass(frozen=True)
class Terms:
    """What the hospital has configured for a survey."""

    group_code: str
    valid_for: timedelta
    consents: list[Consent]


def is_registered(survey_number: str) -> bool:
    return any(prepared.run(sql.IS_REGISTERED, subject=keys.subject(survey_number)))


def send(dispatch: Dispatch, terms: Terms | None) -> Outcome:
    """Register the survey on `terms`, or resend it if it is registered by now."""
    if terms and not is_registered(dispatch.survey_number):
        return _register(dispatch, terms)
    return _resend(dispatch)


def submit(dispatch: Dispatch) -> Outcome:
    close(_registered(dispatch), Task.Status.SUBMITTED)
    return Outcome.SUBMITTED


def cancel(dispatch: Dispatch) -> Outcome:
    assignment = _registered(dispatch)
    if assignment.task.is_answered:
        return Outcome.ALREADY_ANSWERED
    close(assignment, Task.Status.CANCELLED)
    # Its time is called off too, so a later SEND without one means "now".
    schedule = Schedule.objects.filter(assignment=assignment)
    schedule.update(timing=Timing.GIVEN, opens_at=None, settled_key="")
    return Outcome.CANCELLED


def close(assignment: Assignment, status: Task.Status) -> None:
    """End the patient's task, and drop her draft and any notice that still waits."""
    assignment.task.move_to(status)
    schedule = Schedule.objects.filter(assignment=assignment)
    schedule.update(due_at=None, notice=None, unread_time=None)
    unsent.discard_draft(assignment.subject)
    unsent.discard_helped_pages(assignment.subject)


def with_time_of(assignment: Assignment, dispatch: Dispatch) -> Dispatch:
    """The dispatch as if it had named the time that the survey has."""
    schedule = assignment.schedule
    return replace(
        dispatch,
        notice_due_at=max(dispatch.notice_due_at, schedule.opens_at or dispatch.notice_due_at),
        timing=Timing(schedule.timing),
        unread_time=schedule.unread_time or "",
    )


def revoke_links(assignment: Assignment) -> None:
    _revoke_notices(assignment)
    unsent.discard_helped_pages(assignment.subject)
    assignment.helped_links.filter(revoked_at=None).update(revoked_at=timezone.now())


def form_and_group(form_code: str, group_code: str) -> tuple[Form, Group]:
    form = Form.objects.filter(code=form_code).first()
    if form is None:
        raise BusinessError(FORM_MISSING(form=form_code), remedy=missing.form(form_code))
    if group := form.groups.filter(code=group_code).first():
        return form, group
    if Group.objects.filter(code=group_code).exists():
        raise BusinessError(
            NOT_DISTRIBUTED(form=form_code, group=group_code),
            remedy=missing.distribution(form_code),
        )
    raise BusinessError(GROUP_MISSING(group=group_code), remedy=missing.group(group_code))


def _register(dispatch: Dispatch, terms: Terms) -> Outcome:
    patient_key = keys.patient(dispatch.patient_number)
    skipped = _why_no_notice(dispatch, patient_key, dispatch.phone)
    scheduled = _scheduled(dispatch, skipped)
    personal = {
        "unread_time": scheduled.pop("unread_time"),
        "patient_number": dispatch.patient_number,
        "name": dispatch.name or None,
        "phone": dispatch.phone or None,
        "number": dispatch.survey_number,
        "dispatch_id": dispatch.dispatch_id,
        "echoes": dispatch.echoes or None,
    }
    [stored] = prepared.run(
        sql.STORE,
        subject=keys.subject(dispatch.survey_number),
        patient_key=patient_key,
        form_code=dispatch.form_code,
        group_code=terms.group_code,
        valid_for=terms.valid_for,
        expires_at=dispatch.notice_due_at + terms.valid_for,
        consents=json.dumps([asdict(consent) for consent in terms.consents]),
        trace_context=tracing.traceparent(),
        **scheduled,
        **{name: Sealed.seal(value) for name, value in personal.items()},
    )
    if not stored:
        form_and_group(dispatch.form_code, terms.group_code)  # raises what is missing
        return _register(dispatch, terms)  # it has been added this instant
    return skipped or Outcome.REGISTERED


def _resend(dispatch: Dispatch) -> Outcome:
    assignment = _registered(dispatch)
    if assignment.task.is_answered:
        return Outcome.ALREADY_ANSWERED

    recipient = assignment.recipient
    _restore_wiped_number(recipient.account, dispatch)
    recipient.name = dispatch.name or recipient.name
    if dispatch.phone not in ("", recipient.phone):
        recipient.phone = dispatch.phone
        _revoke_notices(assignment)
    recipient.save()

    keeps_time = _keeps_the_time(assignment.schedule, dispatch)
    if keeps_time:
        dispatch = with_time_of(assignment, dispatch)
    _reopen(assignment, dispatch.notice_due_at)
    skipped = _why_no_notice(dispatch, assignment.patient_key, recipient.phone)
    Schedule.objects.filter(pk=assignment.pk).update(
        notice=None,
        settled_key=assignment.schedule.settled_key if keeps_time else "",
        **_scheduled(dispatch, skipped),
    )
    return skipped or Outcome.RESENT


def _keeps_the_time(schedule: Schedule, dispatch: Dispatch) -> bool:
    """It gives no time, or repeats the very text for which an operator has set the time."""
    if dispatch.unread_time:
        return keys.send_time(dispatch.unread_time) == schedule.settled_key
    return dispatch.timing == Timing.BLANK


def _reopen(assignment: Assignment, opens_at: datetime) -> None:
    task, now = assignment.task, timezone.now()
    if task.is_expired:  # the chore may not have come to it yet
        unsent.discard_draft(assignment.subject)
    task.expires_at = opens_at + assignment.valid_for
    task.move_to(Task.Status.OPEN)
    if opens_at > now:  # her links wait for that time, so they must last until then
        live = assignment.notices.filter(revoked_at=None, expires_at__gt=now)
        live.update(expires_at=task.expires_at)


def _registered(dispatch: Dispatch) -> Assignment:
    """The survey that the dispatch is about, which now knows it as its newest message."""
    assignment = (
        Assignment.objects.select_related("form", "task", "schedule", "recipient__account")
        .select_for_update(of=["recipient__account"])
        .filter(subject=keys.subject(dispatch.survey_number))
        .first()
    )
    if assignment is None:
        raise UnknownSurvey
    if dispatch.patient_number and keys.patient(dispatch.patient_number) != assignment.patient_key:
        raise OtherPatient
    if dispatch.form_code not in ("", assignment.form.code):
        raise OtherForm(assignment.form.code)
    assignment.note_dispatch(dispatch.dispatch_id, tracing.traceparent(), dispatch.echoes)
    return assignment


def _revoke_notices(assignment: Assignment) -> None:
    assignment.notices.filter(revoked_at=None).update(revoked_at=timezone.now())
    unsent.discard_draft(assignment.subject)


def _why_no_notice(dispatch: Dispatch, patient_key: str, phone: str | None) -> Outcome | None:
    if not dispatch.wants_notice:
        return Outcome.NOTICE_NOT_WANTED
    if declined := declines.of(patient_key, keys.subject(dispatch.survey_number)):
        return DECLINED[declined[0]]
    if not phone:
        return Outcome.NO_NUMBER
    return UNTIMED.get(dispatch.timing)


def _scheduled(dispatch: Dispatch, skipped: Outcome | None) -> dict[str, Any]:
    has_time = dispatch.timing not in UNTIMED
    return {
        "timing": str(Timing.GIVEN if has_time else dispatch.timing),
        "opens_at": dispatch.notice_due_at if has_time else None,
        "unread_time": dispatch.unread_time if skipped == Outcome.NO_TIME else None,
        "due_at": None if skipped else dispatch.notice_due_at,
        "was_declined": skipped in DECLINED.values(),
    }


def _restore_wiped_number(account: GuestAccount, dispatch: Dispatch) -> None:
    if account.patient_number is None:
        account.patient_number = dispatch.patient_number
        account.save(update_fields=["patient_number"])
