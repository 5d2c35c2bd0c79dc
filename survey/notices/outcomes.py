"""Recording how a notice turned out. Call these functions under the survey's lock."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from inbox.ledger import prepared
from inbox.phrases import phrase, recipes_of
from survey.lifecycle import events
from survey.lifecycle.events import Outcome
from survey.models import Assignment, Notice, Schedule
from survey.notices import reminder_times

EXPIRED = phrase("The survey expired before the notice could be sent.")
IN_DOUBT = phrase("An earlier try may have reached the patient.")

ACCEPT = """
UPDATE survey_notice
SET state = 'ACCEPTED', note = '', phrases = NULL, ended_at = NULL, failed_in_doubt = false,
    was_reported_failed = %(was_reported_failed)s, receipt = %(receipt)s,
    accepted_at = %(accepted_at)s, follow_at = %(follow_at)s, remind_at = %(remind_at)s
WHERE id = %(id)s
"""


def accept(notice: Notice, receipt: str) -> None:
    now = timezone.now()
    prepared.run(
        ACCEPT,
        id=notice.pk,
        was_reported_failed=notice.state == Notice.State.FAILED,
        receipt=receipt,
        accepted_at=now,
        follow_at=now + timedelta(seconds=settings.ENV.INBOX_SWEEP_SECONDS),
        remind_at=reminder_times.next_after(notice, now),
    )


def end(notice: Notice, note: str, state: Notice.State, failed_in_doubt: bool = False) -> None:
    _update_as_ended([notice], note, state=state, failed_in_doubt=failed_in_doubt)


def mark_delivered(notices: list[Notice], note: str) -> None:
    _update_as_ended(notices, note, state=Notice.State.DELIVERED)
    for notice in notices:
        if notice.was_reported_failed:
            tell_hospital(notice, Outcome.NOTICE_DELIVERED)


def give_up(notice: Notice, note: str, state: Notice.State = Notice.State.FAILED) -> None:
    end(notice, note, state)
    tell_hospital(notice, Outcome.NOTICE_FAILED, note)


def _update_as_ended(notices: list[Notice], note: str, **columns: object) -> None:
    recipes = recipes_of(note=note)
    Notice.objects.filter(pk__in=[notice.pk for notice in notices]).update(
        note=note, phrases=recipes, ended_at=timezone.now(), follow_at=None, **columns
    )


def tell_hospital(notice: Notice, outcome: Outcome, reason: str = "") -> None:
    """Queue a result, unless this is a reminder or the survey was answered, cancelled or resent."""
    if not notice.reminds_of and is_wanted(notice):
        assignment = Assignment.objects.get(pk=notice.assignment_id)  # for its newest dispatch id
        events.queue_about(assignment, outcome, reason=reason)


def is_wanted(notice: Notice) -> bool:
    return Schedule.objects.filter(notice=notice.first_id).exists()
