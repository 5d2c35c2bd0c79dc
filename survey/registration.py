"""What the hospital can do to a survey: send, submit and cancel it.

Call each inside a transaction that holds the survey's lock. None of them makes an outside call.
"""

from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta

from inbox.ledger import prepared
from inbox.telemetry import tracing
from survey import issuing
from survey.catalogue import missing
from survey.lifecycle import closing, orders
from survey.lifecycle.events import Outcome
from survey.lifecycle.send_time import Timing
from survey.models import Assignment, Plan, Schedule, Task, hashes
from survey.patients import accounts, changes, declines, identity, reachability, survey_updates
from survey.plans import enrolments
from survey.plans.enrolments import EventTime

# A first SEND is most of what a hospital posts, so this statement is prepared.
IS_REGISTERED = "SELECT 1 FROM survey_assignment WHERE subject = %(subject)s LIMIT 1"


class UnknownSurvey(Exception):
    pass


class OtherPatient(Exception):
    """The survey was registered for somebody else."""


class OtherForm(Exception):
    """The survey was registered with another form, whose code is the argument."""


class UnusableEvent(Exception):
    """The dispatch names a plan, and its event is unreadable, or was wiped and is not given."""


class UnclearTimePoint(Exception):
    """A SUBMIT names a plan, of which no time point or several were open."""


@dataclass(frozen=True)
class Dispatch:
    survey_number: str
    patient_number: str  # to submit or cancel, this and the form's code may be blank
    form_code: str  # or a plan's code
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
    event: EventTime = field(default_factory=EventTime)  # only a plan has a use for it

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
    surveys = _find_surveys(dispatch)
    if surveys[0].enrolment:
        surveys = [each for each in surveys if _is_in_window(each, min(dispatch.arrivals))]
    if len(surveys) != 1:
        raise UnclearTimePoint
    closing.close(surveys[0], Task.Status.SUBMITTED)
    return Outcome.SUBMITTED


def cancel(dispatch: Dispatch) -> Outcome:
    surveys = _find_surveys(dispatch)
    if enrolment := surveys[0].enrolment:
        enrolments.end(enrolment)
    if all(survey.task.is_answered for survey in surveys):
        return Outcome.ALREADY_ANSWERED
    called_off = [each for each in surveys if not (each.task.is_answered or each.is_missed)]
    for survey in called_off:
        closing.close(survey, Task.Status.CANCELLED)
    # The survey's time is called off too, so a later SEND without one means "now".
    schedules = Schedule.objects.filter(assignment__in=called_off)
    schedules.update(timing=Timing.GIVEN, opens_at=None, settled_key="")
    return Outcome.CANCELLED


def with_time_of(assignment: Assignment, dispatch: Dispatch) -> Dispatch:
    """The dispatch as if it had named the time that the survey has."""
    if enrolment := assignment.enrolment:
        return replace(dispatch, event=EventTime(enrolment.event_at, enrolment.is_event_named))
    kept = reachability.Request.kept_in(assignment.schedule, not_before=dispatch.notice_due_at)
    return replace(
        dispatch, notice_due_at=kept.due_at, timing=kept.timing, unread_time=kept.unread_time
    )


def terms_of(assignment: Assignment) -> Terms:
    consents = [Consent(**each) for each in assignment.consents]
    return Terms(assignment.group.code, assignment.valid_for, consents)


def would_reopen(survey_number: str) -> Assignment | None:
    """The survey, if a SEND would open it again: it has ended unanswered, or was voided."""
    survey = orders.find_current(hashes.subject(survey_number))
    if survey and survey.enrolment:
        return survey if survey.enrolment.is_cancelled else None
    if survey is None or survey.task.is_answered:
        return None
    return survey if not survey.task.takes_answers or survey.responses.exists() else None


def _register(dispatch: Dispatch, terms: Terms) -> Outcome:
    subject = hashes.subject(dispatch.survey_number)
    patient = identity.resolve_and_lock(dispatch.patient_number)
    account = changes.save_details(patient, dispatch.patient_number, dispatch.details)
    order = issuing.Order(
        subject=subject,
        number=dispatch.survey_number,
        dispatch_id=dispatch.dispatch_id,
        echoes=dispatch.echoes,
        account=account,
        refusals=declines.find_refusals(declines.Addressee.of(account, subject)),
        group_code=terms.group_code,
        survey_code=dispatch.survey_code or dispatch.form_code,
        valid_for=terms.valid_for,
        consents=[asdict(consent) for consent in terms.consents],
        trace_context=tracing.traceparent(),
    )
    expires_at = dispatch.notice_due_at + terms.valid_for
    try:
        skipped = issuing.store(order, dispatch.form_code, dispatch.request, expires_at)
    except issuing.NotInCatalogue:
        if plan := Plan.objects.filter(code=dispatch.form_code).first():
            return _enrol(plan, order, dispatch)
        missing.require_distribution(dispatch.form_code, terms.group_code)
        return _register(dispatch, terms)  # what was missing has been added meanwhile
    return skipped or Outcome.REGISTERED


def _enrol(plan: Plan, order: issuing.Order, dispatch: Dispatch) -> Outcome:
    for form_code in dict.fromkeys(plan.time_points.values_list("form__code", flat=True)):
        missing.require_distribution(form_code, order.group_code)
    event = _readable_event(dispatch)
    return enrolments.enrol(plan, order, event, dispatch.notice_due_at, dispatch.wants_notice)


def _readable_event(dispatch: Dispatch) -> EventTime:
    if dispatch.event.fault:
        raise UnusableEvent
    return dispatch.event


def _resend(dispatch: Dispatch, terms: Terms | None) -> Outcome:
    surveys = _find_surveys(dispatch)
    first, account = surveys[0], surveys[0].recipient.account
    if accounts.update(account, dispatch.details, dispatch.patient_number):
        survey_updates.update_surveys(account, excluding=first.subject)
    refusals = declines.find_survey_refusals(first)
    for survey in surveys:
        survey_updates.revoke_stale_links(account, survey, refusals)
        if not survey.task.is_answered:
            survey_updates.copy_details(account, survey)
            if terms:
                _replace_consents(survey, terms.consents, dispatch.survey_code)

    if first.enrolment:
        event, now = _readable_event(dispatch), dispatch.notice_due_at
        is_event_wiped = first.enrolment.is_event_named and first.enrolment.event is None
        if is_event_wiped and not event.is_named:
            raise UnusableEvent
        return enrolments.resend(
            first.enrolment, surveys, refusals, event, now, dispatch.wants_notice
        )
    if first.task.is_answered:
        return Outcome.ALREADY_ANSWERED
    if _keeps_the_time(first.schedule, dispatch):
        dispatch = with_time_of(first, dispatch)
    elif first.schedule.settled_key:
        Schedule.objects.filter(pk=first.pk).update(settled_key="")
    expires_at = dispatch.notice_due_at + first.valid_for
    return issuing.reissue(first, dispatch.request, expires_at, refusals) or Outcome.RESENT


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


def _is_in_window(survey: Assignment, moment: datetime) -> bool:
    is_in_plan = survey.task.status != Task.Status.CANCELLED
    return is_in_plan and survey.window_opens_at <= moment < survey.task.expires_at


def _find_surveys(dispatch: Dispatch) -> list[Assignment]:
    """Find the dispatch's surveys, lock their account, and note the dispatch as their newest."""
    identity.lock_against_change()
    rows = orders.surveys().filter(subject=hashes.subject(dispatch.survey_number))
    surveys = list(rows.select_for_update(of=["recipient__account"]))
    if not surveys:
        raise UnknownSurvey
    first = surveys[0]
    if dispatch.patient_number and not identity.is_patient_of(dispatch.patient_number, first):
        raise OtherPatient
    if dispatch.form_code not in ("", first.ordered_code):
        raise OtherForm(first.ordered_code)

    newest = {  # later results carry these
        "echoes": {**(first.echoes or {}), **dispatch.echoes} or None,
        "newest_reference": dispatch.dispatch_id or first.newest_dispatch_id,
        "trace_context": tracing.traceparent(),
    }
    Assignment.objects.filter(subject=first.subject).update(**newest)
    for survey in surveys:
        survey.recipient.account = first.recipient.account
        for name, value in newest.items():
            setattr(survey, name, value)
    return surveys
