"""What a survey's timeline says of the notice and the reminder that are still to come."""

from django.utils import timezone
from django.utils.translation import gettext as _

from inbox.console import wording
from inbox.models import Message
from inbox.phrases import worded
from survey.lifecycle.send_time import Timing
from survey.models import Assignment, Notice
from survey.notices import holds, reminders
from survey.repairs import reassignment


def describe(survey: Assignment, masked_number: str, has_others: bool) -> str:
    schedule = survey.schedule
    if schedule.notice_id:
        in_outbox = Message.objects.open().filter(topic=holds.TOPIC, subject=survey.subject)
        return _("It waits in the outbox; see below.") if in_outbox.exists() else ""
    if schedule.awaits_time:
        return _("It waits for an operator to set its time. The hospital's could not be read.")
    if schedule.due_at is None:
        return _("None is scheduled: {why}.").format(why=_why_none(survey, has_others))
    hold = holds.why_waiting(survey.pk) if schedule.due_at <= timezone.now() else ""
    if hold:
        words = _("Due {time}, to {number}. Waiting: {hold}.")
    else:
        words = _("Due {time}, to {number}.")
    due = wording.format_time(schedule.due_at)
    return words.format(time=due, number=masked_number, hold=worded(hold))


def describe_reminder(notices: list[Notice]) -> str:
    for notice in notices:
        due_at = reminders.next_due_at(notice)
        if due_at and notice.remind_at:
            return _("Due {time}.").format(time=wording.format_time(max(due_at, notice.remind_at)))
    return ""


def _why_none(survey: Assignment, has_others: bool) -> str:
    if not survey.task.takes_answers:
        return _("the survey is {standing}").format(standing=str(survey.task).lower())
    if survey.schedule.was_wrong_number:
        return _("her mobile number was reported as not hers")
    if survey.schedule.was_declined:
        return _("the patient had declined when the hospital asked for one")
    if survey.schedule.timing == Timing.NEVER:
        return _("its time stands for never")
    if survey.schedule.timing == Timing.UNREADABLE and survey.recipient.phone:
        return _("its time could not be read, and no notice was asked for")
    if reassignment.withdrawn_from(survey.subject).exists():  # the choice may be an operator's
        return _("none was asked for") if survey.recipient.phone else _("no mobile number is known")
    if not survey.recipient.phone:
        return _("the hospital gave no usable mobile number, as with a landline")
    if has_others:
        return _("the hospital has asked for no other")
    return _("the hospital has asked for none (sendYn N)")
