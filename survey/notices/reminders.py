"""Reminding a silent patient.

Only a notice that the provider has accepted books the next reminder. So a survey never has two
waiting, however long an outage lasts.
"""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from survey.models import Form, Notice
from survey.notices import derived_ids, holds, limits, outbox, outcomes, reminder_times
from survey.patients import declines


def reschedule(form: Form) -> None:
    """Have the form's booked reminders timed afresh, after its hours have changed."""
    Notice.objects.filter(assignment__form=form, remind_at__gt=Now()).update(remind_at=Now())


def next_due_at(notice: Notice) -> datetime | None:
    """When the reminder that this notice booked is due, or None if it is no longer to be sent."""
    survey = notice.assignment
    if not (notice.remind_at and notice.accepted_at) or notice.state == Notice.State.FAILED:
        return None
    if not outcomes.is_wanted(notice) or declines.find_survey_refusals(survey).declined:
        return None
    due_at = reminder_times.next_after(notice, notice.accepted_at)  # the hours may have changed
    if due_at is None or max(due_at, timezone.now()) >= survey.task.expires_at:
        return None
    return due_at


def ready() -> QuerySet[Notice]:
    due = Notice.objects.filter(remind_at__lte=Now())
    return holds.with_holds(due).filter(hold="").order_by("remind_at")


def queue(subjects: list[str]) -> None:
    """Queue the due reminders of these surveys, whose locks the caller holds."""
    reminded = []
    due = ready().filter(assignment__subject__in=subjects).select_related(*outbox.RELATED)
    for notice in limits.within_the_limit(list(due)):
        due_at = next_due_at(notice)
        if due_at and due_at <= timezone.now():
            due_at = None
            reminded.append(notice)
        Notice.objects.filter(pk=notice.pk).update(remind_at=due_at)
    reminders = map(_reminder_of, reminded, derived_ids.of_reminders(reminded))
    outbox.add(Notice.objects.bulk_create(reminders))


def _reminder_of(notice: Notice, reminder_id: UUID) -> Notice:
    return Notice(
        id=reminder_id,
        assignment=notice.assignment,
        reminds_of=notice.first_id,
        phone=notice.phone,
        phone_key=notice.assignment.recipient.account.phone_key,
        expires_at=notice.expires_at,
    )
