"""What the hospital can do to a survey: send, submit and cancel it.

Call each inside a transaction that holds the survey's lock. None of them makes an outside call.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta

from django.utils import timezone

from inbox.crypto.fields import Sealed
from inbox.errors import BusinessError
from inbox.ledger import prepared
from inbox.phrases import coded
from inbox.telemetry import tracing
from survey.catalogue import missing
from survey.follow_up import unsent
from survey.lifecycle import closing
from survey.lifecycle.events import Outcome
from survey.lifecycle.send_time import Timing
from survey.models import Assignment, Form, Group, Schedule, Task, hashes
from survey.patients import accounts, changes, declines, identity, reachability, survey_updates

FORM_MISSING = coded("form_missing", "Form {form} is not registered")
GROUP_MISSING = coded("group_missing", "Group {group} is not registered")
NOT_DISTRIBUTED = coded("form_not_distributed", "Form {form} is not distributed to group {group}")

# A first SEND is most of what a hospital posts, so its statements are prepared.
IS_REGISTERED = "SELECT 1 FROM survey_assignment WHERE subject = %(subject)s"

# Stores a survey with its recipient, schedule and task, if its form is distributed to its group.
STORE = """
WITH distribution AS (
    SELECT form_id, group_id FROM survey_distribution
    WHERE form_id = (SELECT id FROM survey_form WHERE code = %(form_code)s)
      AND group_id = (SELECT id FROM survey_group WHERE code = %(group_code)s)
), recipient AS (
    INSERT INTO survey_recipient (account_id, name, phone)
    SELECT %(account)s, %(name)s, %(phone)s FROM distribution
    RETURNING id
), survey AS (
    INSERT INTO survey_assignment (
        subject, number, newest_reference, echoes, recipient_id, form_id, group_id,
        survey_code, valid_for, consents, trace_context
    )
    SELECT %(subject)s, %(number)s, %(dispatch_id)s, %(echoes)s, recipient.id, form_id, group_id,
           %(survey_code)s, %(valid_for)s, %(consents)s, %(trace_context)s
    FROM recipient, distribution
    RETURNING id
), schedule AS (
    INSERT INTO survey_schedule (
        assignment_id, timing, opens_at, unread_time, set_aside_time, due_at,
        wants_notice, was_declined, was_wrong_number
    )
    SELECT id, %(timing)s, %(opens_at)s, %(unread_time)s, %(set_aside_time)s, %(due_at)s,
           %(wants_notice)s, %(was_declined)s, %(was_wrong_number)s
    FROM survey
)
INSERT INTO survey_task (assignment_id, status, expires_at, closed_at)
SELECT id, %(status)s::text, %(expires_at)s, CASE WHEN %(status)s <> 'OPEN' THEN now() END
FROM survey
RETURNING assignment_id
"""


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
    birth_date: str = ""  # as in 1970-01-31; blank keeps the old
    survey_code: str = ""  # what the lookups ask about; blank keeps the old
    arrivals: accounts.Arrivals = field(default_factory=accounts.Arrivals.at)

    @property
    def details(self) -> accounts.Details:
        return accounts.Details(self.name, self.phone, self.birth_date, self.arrivals)

    @property
    def request(self) -> reachability.Request:
        return reachability.Request(
            self.wants_notice, self.notice_due_at, self.timing, self.unread_time
        )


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
    return any(prepared.run(IS_REGISTERED, subject=hashes.subject(survey_number)))


def send(dispatch: Dispatch, terms: Terms | None) -> Outcome:
    """Register the survey on `terms`, or resend it. A resend takes only their consents."""
    if terms and not is_registered(dispatch.survey_number):
        return _register(dispatch, terms)
    return _resend(dispatch, terms)


def submit(dispatch: Dispatch) -> Outcome:
    closing.close(_find_survey(dispatch), Task.Status.SUBMITTED)
    return Outcome.SUBMITTED


def cancel(dispatch: Dispatch) -> Outcome:
    assignment = _find_survey(dispatch)
    if assignment.task.is_answered:
        return Outcome.ALREADY_ANSWERED
    closing.close(assignment, Task.Status.CANCELLED)
    # The survey's time is called off too, so a later SEND without one means "now".
    schedule = Schedule.objects.filter(assignment=assignment)
    schedule.update(timing=Timing.GIVEN, opens_at=None, settled_key="")
    return Outcome.CANCELLED


def with_time_of(assignment: Assignment, dispatch: Dispatch) -> Dispatch:
    """The dispatch as if it had named the time that the survey has."""
    kept = reachability.Request.kept_in(assignment.schedule, not_before=dispatch.notice_due_at)
    return replace(
        dispatch, notice_due_at=kept.due_at, timing=kept.timing, unread_time=kept.unread_time
    )


def terms_of(assignment: Assignment) -> Terms:
    consents = [Consent(**each) for each in assignment.consents]
    return Terms(assignment.group.code, assignment.valid_for, consents)


def would_reopen(survey_number: str) -> Assignment | None:
    """The survey, if a SEND would open it again: it has ended unanswered, or was voided."""
    surveys = Assignment.objects.select_related("task", "group")
    survey = surveys.filter(subject=hashes.subject(survey_number)).first()
    if survey is None or survey.task.is_answered:
        return None
    return survey if not survey.task.takes_answers or survey.responses.exists() else None


def _require_distribution(form_code: str, group_code: str) -> None:
    """Raise a BusinessError that names what the catalogue lacks, if it lacks anything."""
    if not Form.objects.filter(code=form_code).exists():
        raise BusinessError(FORM_MISSING(form=form_code), remedy=missing.form(form_code))
    if not Group.objects.filter(code=group_code).exists():
        raise BusinessError(GROUP_MISSING(group=group_code), remedy=missing.group(group_code))
    if not Form.objects.filter(code=form_code, groups__code=group_code).exists():
        cause = NOT_DISTRIBUTED(form=form_code, group=group_code)
        raise BusinessError(cause, remedy=missing.distribution(form_code))


def _register(dispatch: Dispatch, terms: Terms) -> Outcome:
    subject = hashes.subject(dispatch.survey_number)
    patient = identity.resolve_and_lock(dispatch.patient_number)
    account = changes.save_details(patient, dispatch.patient_number, dispatch.details)
    refusals = declines.find_refusals(declines.Addressee.of(account, subject))
    skipped = reachability.why_no_notice(dispatch.request, account, refusals)
    scheduled = reachability.schedule_columns(dispatch.request, skipped)
    personal = {
        "unread_time": scheduled.pop("unread_time"),
        "set_aside_time": scheduled.pop("set_aside_time"),
        "name": account.name,
        "phone": account.phone,
        "number": dispatch.survey_number,
        "dispatch_id": dispatch.dispatch_id,
        "echoes": dispatch.echoes or None,
    }
    [stored] = prepared.run(
        STORE,
        subject=subject,
        account=account.pk,
        form_code=dispatch.form_code,
        group_code=terms.group_code,
        survey_code=dispatch.survey_code or dispatch.form_code,
        valid_for=terms.valid_for,
        status=str(Task.Status.DECEASED if account.has_died else Task.Status.OPEN),
        expires_at=dispatch.notice_due_at + terms.valid_for,
        consents=json.dumps([asdict(consent) for consent in terms.consents]),
        trace_context=tracing.traceparent(),
        **scheduled,
        **{name: Sealed.seal(value) for name, value in personal.items()},
    )
    if not stored:
        _require_distribution(dispatch.form_code, terms.group_code)
        return _register(dispatch, terms)  # what was missing has been added meanwhile
    return skipped or Outcome.REGISTERED


def _resend(dispatch: Dispatch, terms: Terms | None) -> Outcome:
    assignment = _find_survey(dispatch)
    account = assignment.recipient.account
    if accounts.update(account, dispatch.details, dispatch.patient_number):
        survey_updates.update_surveys(account, excluding=assignment)
    refusals = declines.find_survey_refusals(assignment)
    survey_updates.revoke_stale_links(account, assignment, refusals)
    if assignment.task.is_answered:
        return Outcome.ALREADY_ANSWERED
    survey_updates.copy_details(account, assignment)
    if terms:
        _replace_consents(assignment, terms.consents, dispatch.survey_code)

    keeps_time = _keeps_the_time(assignment.schedule, dispatch)
    if keeps_time:
        dispatch = with_time_of(assignment, dispatch)
    _reopen(assignment, dispatch.notice_due_at)
    skipped = reachability.why_no_notice(dispatch.request, account, refusals)
    Schedule.objects.filter(pk=assignment.pk).update(
        notice=None,
        settled_key=assignment.schedule.settled_key if keeps_time else "",
        **reachability.schedule_columns(dispatch.request, skipped),
    )
    if account.has_died:
        closing.close(assignment, Task.Status.DECEASED)
    return skipped or Outcome.RESENT


def _replace_consents(assignment: Assignment, consents: list[Consent], survey_code: str) -> None:
    asked = [asdict(consent) for consent in consents]
    if asked != assignment.consents:
        closing.revoke_links(assignment)  # a tick on an open page would agree to the old text
    assignment.consents, assignment.survey_code = asked, survey_code or assignment.survey_code
    assignment.save(update_fields=["consents", "survey_code"])


def _keeps_the_time(schedule: Schedule, dispatch: Dispatch) -> bool:
    """Whether the dispatch gives no time, or repeats a text for which an operator set the time."""
    if dispatch.unread_time:
        return hashes.send_time(dispatch.unread_time) == schedule.settled_key
    return dispatch.timing == Timing.BLANK


def _reopen(assignment: Assignment, opens_at: datetime) -> None:
    task, now = assignment.task, timezone.now()
    if task.is_expired:  # the chore may not have come to it yet
        unsent.discard_drafts(assignment.subject)
    task.expires_at = opens_at + assignment.valid_for
    task.move_to(Task.Status.OPEN)
    if opens_at > now:  # the links wait for that time, so they must last until then
        live = assignment.notices.filter(revoked_at=None, expires_at__gt=now)
        live.update(expires_at=task.expires_at)


def _find_survey(dispatch: Dispatch) -> Assignment:
    """Find the dispatch's survey, lock its account, and note the dispatch as its newest."""
    identity.lock_against_change()
    assignment = (
        Assignment.objects.select_related("form", "task", "schedule", "recipient__account")
        .select_for_update(of=["recipient__account"])
        .filter(subject=hashes.subject(dispatch.survey_number))
        .first()
    )
    if assignment is None:
        raise UnknownSurvey
    if dispatch.patient_number and not identity.is_patient_of(dispatch.patient_number, assignment):
        raise OtherPatient
    if dispatch.form_code not in ("", assignment.form.code):
        raise OtherForm(assignment.form.code)
    assignment.note_dispatch(dispatch.dispatch_id, tracing.traceparent(), dispatch.echoes)
    return assignment
