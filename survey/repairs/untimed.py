"""Notices whose time could not be read. Each waits until an operator sets the time."""

from collections.abc import Iterator
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.monitoring.alert_conditions import Condition
from inbox.phrases import counted, phrase
from survey import registration
from survey.lifecycle import events
from survey.lifecycle.events import Outcome
from survey.models import Assignment, Schedule, hashes

REASON = phrase("An operator set the time of the notice.")


def waiting() -> QuerySet[Schedule]:
    return Schedule.objects.filter(unread_time__isnull=False)


def others_with_same_text(schedule: Schedule) -> list[int]:
    """The ids of the other surveys that wait with the same text."""
    if not schedule.unread_time:
        return []
    others = waiting().exclude(pk=schedule.pk).order_by("pk").values_list("pk", "unread_time")
    return [pk for pk, written in others if written == schedule.unread_time]


@transaction.atomic
def set_time(survey: Assignment, written: str, due_at: datetime | None, actor: audit.Actor) -> bool:
    """Schedule the notice for `due_at`, or send none if that is None.

    Return False if the notice no longer waits with the text `written`, as after a resend.
    """
    ledger.lock(survey.subject)
    schedule = waiting().filter(assignment=survey).first()
    if schedule is None or schedule.unread_time != written:
        return False
    schedules = Schedule.objects.filter(assignment=survey)
    if due_at is None:
        schedules.update(unread_time=None, set_aside_time=written, wants_notice=False)
        detail = phrase("no notice")
    else:
        due_at = max(due_at, timezone.now())
        _schedule(schedule.assignment, due_at)
        schedules.update(settled_key=hashes.send_time(written))
        detail = phrase("due {time}", time=f"{timezone.localtime(due_at):%Y-%m-%d %H:%M}")
    audit.record(actor, phrase("set time"), detail, subjects=[survey.subject])
    return True


def _schedule(survey: Assignment, due_at: datetime) -> None:
    """Resend the survey with this time, and tell the hospital, which heard that no notice goes."""
    dispatch = registration.Dispatch(
        survey_number=survey.number,
        patient_number="",
        form_code="",
        dispatch_id="",
        name="",
        phone="",
        wants_notice=True,
        notice_due_at=due_at,
    )
    outcome = registration.send(dispatch, terms=None)
    if outcome == Outcome.RESENT and not survey.notices.exists():
        outcome = Outcome.REGISTERED
    events.queue_about(survey, outcome, reason=REASON)


def conditions(known: set[str]) -> Iterator[Condition]:
    if count := waiting().count():
        detail = counted(
            "The time of {count} notice could not be read. It is not sent until someone sets it.",
            "The times of {count} notices could not be read. They are not sent until someone "
            "sets them.",
            count,
        )
        yield Condition("notices:untimed", phrase("Notices wait for a time"), detail)
