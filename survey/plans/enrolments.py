"""Putting a patient on a plan, and keeping the surveys in line with the event and the plan.

Call each function under the locks of the order's subject and of its patient's account.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from survey import issuing
from survey.issuing import Order, Place
from survey.lifecycle import closing, orders
from survey.lifecycle.events import Outcome
from survey.lifecycle.send_time import Timing
from survey.models import Assignment, Enrolment, Notice, Plan, Task
from survey.patients import reachability
from survey.patients.declines import Refusals
from survey.patients.reachability import Request
from survey.plans import calendar
from survey.plans.calendar import Slot
from survey.plans.steps import Add, Comparison, Move, Remove
from survey.review import missed


@dataclass(frozen=True)
class EventTime:
    """What a dispatch says of the event that its plan counts from."""

    at: datetime | None = None
    is_named: bool = False  # if not, the dispatch's send time stands in for the event
    fault: str = ""  # why the time cannot be used, as a phrase that follows the field's name


def enrol(
    plan: Plan, order: Order, event: EventTime, received_at: datetime, wants_notices: bool
) -> Outcome:
    enrolment = Enrolment.objects.create(
        plan=plan,
        first_revision=plan.revision,
        revision=plan.revision,
        event=(event.at or received_at).isoformat(),
        is_event_named=event.is_named,
        wants_notices=wants_notices,
    )
    return _outcome(enrolment, order, update(enrolment, order, []), Outcome.REGISTERED)


def resend(
    enrolment: Enrolment,
    surveys: Sequence[Assignment],
    refusals: Refusals,
    event: EventTime,
    received_at: datetime,
    wants_notices: bool,
) -> Outcome:
    """Follow a new event time. With the same time, send the time points that are open again."""
    event_at = _event_after_resend(enrolment, event, received_at)
    has_moved = event_at != enrolment.event_at
    if enrolment.is_cancelled:
        enrolment.excused_until = timezone.now()
    enrolment.event, enrolment.is_cancelled = event_at.isoformat(), False
    enrolment.is_event_named |= event.is_named
    enrolment.wants_notices = wants_notices
    if not has_moved:
        for survey in surveys:
            if survey.task.takes_answers:
                _reissue(enrolment, survey, survey.task.expires_at, refusals)
    order = order_of(surveys, refusals)
    surveys = update(enrolment, order, surveys, has_moved)
    return _outcome(enrolment, order, surveys, Outcome.RESENT)


def would_move(enrolment: Enrolment, event: EventTime) -> bool:
    """Whether a dispatch that says this of the event would change the patient's calendar."""
    counts = event.is_named or not enrolment.is_event_named
    return counts and event.at is not None and event.at != enrolment.event_at


def end(enrolment: Enrolment) -> None:
    """Make no more time points. The caller closes those that there are."""
    Enrolment.objects.filter(pk=enrolment.pk).update(is_cancelled=True, update_at=None)


def order_of(surveys: Sequence[Assignment], refusals: Refusals) -> Order:
    """New time points take after the last unanswered one, which has the newest consents."""
    unanswered = [survey for survey in surveys if not survey.task.is_answered]
    return Order.of((unanswered or surveys)[-1], refusals)


def update(
    enrolment: Enrolment, order: Order, surveys: Sequence[Assignment], has_moved: bool = False
) -> list[Assignment]:
    """Bring the surveys in line, save the enrolment, and return the surveys as they now are."""
    now = timezone.now()
    # One statement, so that the time points are those of the revision that is noted.
    points = list(enrolment.plan.time_points.select_related("form", "plan"))
    plan = points[0].plan
    assert enrolment.event_at is not None
    slots = calendar.slots_of(points, enrolment.event_at, order.valid_for)
    revised_at = enrolment.revised_at(plan) if surveys else None
    comparison = Comparison(surveys, slots, revised_at, enrolment.excused_until, has_moved)
    later = []
    for step in comparison.steps():
        match step:
            case Add(slot) if slot.make_at and slot.make_at > now:
                later.append(slot.make_at)
            case Add(slot):
                request = _request(enrolment, slot.due_at, slot.ends_at)
                place = Place(enrolment.pk, slot.name, slot.due_at)
                issuing.store(order, slot.form.code, request, slot.ends_at, place)
            case Move(survey, slot):
                _move(enrolment, survey, slot, order.refusals)
            case Remove(survey):
                closing.close(survey, Task.Status.CANCELLED)

    updated = orders.find(order.subject)
    for survey in updated:
        was_lifted = survey.schedule.was_declined and not order.refusals.declined
        if was_lifted and survey.task.takes_answers:
            _reissue(enrolment, survey, survey.task.expires_at, order.refusals)
        later += [survey.window_opens_at, survey.task.expires_at]
    if order.refusals.declined:
        enrolment.excused_until = now
    missed.open_reviews(updated, enrolment.excused_until)
    enrolment.revision = plan.revision
    enrolment.update_at = min((moment for moment in later if moment > now), default=None)
    enrolment.save()
    return updated


def _event_after_resend(enrolment: Enrolment, event: EventTime, received_at: datetime) -> datetime:
    """A send time never replaces an event that was named. A CANCEL calls a send time off."""
    is_called_off = enrolment.is_cancelled and not enrolment.is_event_named
    stored = None if is_called_off else enrolment.event_at
    if stored is None or would_move(enrolment, event):
        return event.at or received_at
    return stored


def _move(enrolment: Enrolment, survey: Assignment, slot: Slot, refusals: Refusals) -> None:
    if survey.form_id != slot.form.pk:
        closing.revoke_links(survey)
    keeps_notice = _has_live_notice(survey) and slot.due_at <= timezone.now() < slot.ends_at
    survey.form, survey.due_at = slot.form, slot.due_at
    survey.save(update_fields=["form", "due_at"])
    missed.follow_window(survey, slot.ends_at)
    if keeps_notice and enrolment.wants_notices:
        survey.task.expires_at = slot.ends_at
        survey.task.save(update_fields=["expires_at"])
        issuing.extend_links(survey)
    else:
        _reissue(enrolment, survey, slot.ends_at, refusals)


def _has_live_notice(survey: Assignment) -> bool:
    """Whether the patient has, or is about to get, a link that takes answers."""
    live = Notice.objects.filter(schedule=survey.pk, revoked_at=None)
    failed = (Notice.State.FAILED, Notice.State.DROPPED)
    return survey.task.takes_answers and live.exclude(state__in=failed).exists()


def _reissue(
    enrolment: Enrolment, survey: Assignment, ends_at: datetime, refusals: Refusals
) -> None:
    issuing.reissue(survey, _request(enrolment, survey.window_opens_at, ends_at), ends_at, refusals)


def _request(enrolment: Enrolment, due_at: datetime, ends_at: datetime) -> Request:
    """A window that has passed gets no notice."""
    now = timezone.now()
    return Request(enrolment.wants_notices and ends_at > now, max(due_at, now), Timing.GIVEN, "")


def _outcome(
    enrolment: Enrolment, order: Order, surveys: Sequence[Assignment], if_notified: Outcome
) -> Outcome:
    request = Request(enrolment.wants_notices, timezone.now(), Timing.GIVEN, "")
    if skipped := reachability.why_no_notice(request, order.account, order.refusals):
        return skipped
    if any(survey.task.takes_answers for survey in surveys):
        return if_notified
    is_answered = all(survey.task.is_answered for survey in surveys)
    return Outcome.ALREADY_ANSWERED if is_answered else Outcome.PLAN_IS_OVER
