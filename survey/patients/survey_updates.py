"""Bringing a patient's surveys in line with the account, after the account has changed.

The update compares states and replays no events, so it may run at any time, and again. Its caller
has locked the account, and so must not wait for a survey's lock. A survey that is busy is left to
a chore, and the patient's notices are held until then.
"""

from django.db import transaction
from django.utils import timezone

from inbox.background.chores import limit_to_one_round
from inbox.background.heartbeats import run_isolated
from inbox.ledger.transitions import try_lock_all
from inbox.phrases import phrase
from survey.lifecycle import closing, events
from survey.lifecycle.events import Outcome
from survey.models import Assignment, Concern, GuestAccount, Schedule, Task
from survey.patients import accounts, concerns, declines, reachability
from survey.patients.declines import Refusals, Scope

MOST_AT_ONCE = 100  # surveys, within the change itself

NEW_NUMBER = phrase("The patient's mobile number has changed.")
NUMBER_IS_RIGHT = phrase("Staff have confirmed the patient's mobile number.")
ALIVE = phrase("The patient's death was recorded by mistake.")
WRONG_NUMBER = phrase("Whoever has the mobile number says that it is not the patient's.")
WHY_NOT_SENT = {
    Outcome.WRONG_NUMBER: WRONG_NUMBER,
    Outcome.NO_NUMBER: phrase("The patient no longer has a usable mobile number."),
    Outcome.DECLINED_ALL: Scope.ALL.reason,
    Outcome.DECLINED_SURVEY: Scope.SURVEY.reason,
}


def update_surveys(
    account: GuestAccount, excluding: str = "", most: int | None = MOST_AT_ONCE
) -> None:
    """Update the surveys of a locked account, but not those whose subject is `excluding`.

    With more than `most`, the chore does them all.
    """
    surveys = accounts.surveys_of(account).exclude(task__status=Task.Status.WITHDRAWN)
    if excluding:
        surveys = surveys.exclude(subject=excluding)
    subjects = list(surveys.values_list("subject", flat=True))
    free = try_lock_all(subjects) if most is None or len(subjects) <= most else []
    related = ("task", "schedule", "recipient", "form")
    for survey in surveys.filter(subject__in=free).select_related(*related).order_by("pk"):
        update_survey(account, survey)
    account.has_lagging_surveys = len(free) < len(set(subjects))
    account.save(update_fields=["has_lagging_surveys"])
    if not declines.find_refusals(declines.Addressee.of(account)).is_wrong_number:
        concerns.wrong_number_reports(account.patient_key).delete()


def catch_up() -> None:
    """Beat's chore that updates the surveys which were busy when their patient changed."""
    lagging = GuestAccount.objects.filter(has_lagging_surveys=True)
    for patient_key in limit_to_one_round(lagging.values_list("patient_key", flat=True)):
        run_isolated(_catch_up_with, patient_key)


@transaction.atomic
def _catch_up_with(patient_key: str) -> None:
    if account := accounts.find_and_lock(patient_key):
        update_surveys(account, most=None)


def update_survey(account: GuestAccount, survey: Assignment) -> None:
    """Update one survey. Call this under the locks of the survey and of the account."""
    survey.recipient.account = account
    refusals = declines.find_survey_refusals(survey)
    revoke_stale_links(account, survey, refusals)
    task, schedule = survey.task, survey.schedule
    was_closed_by_death = task.status == Task.Status.DECEASED
    if not (task.takes_answers or schedule.awaits_time or was_closed_by_death):
        return
    has_new_number = survey.recipient.phone != account.phone
    copy_details(account, survey)

    if account.has_died:
        if not was_closed_by_death:
            closing.close(survey, Task.Status.DECEASED)
            events.queue_about(survey, Outcome.CLOSED_BY_DEATH)
    elif was_closed_by_death:
        task.move_to(Task.Status.OPEN)
        if task.takes_answers or schedule.set_aside_time:  # waiting for a time outlasts expiry
            events.queue_about(survey, _schedule_anew(survey, refusals), reason=ALIVE)
    elif schedule.wants_notice and has_new_number:
        _notify_anew(survey, refusals, NEW_NUMBER)
    elif schedule.wants_notice and refusals.is_wrong_number != schedule.was_wrong_number:
        _notify_anew(survey, refusals, NUMBER_IS_RIGHT)


def revoke_stale_links(account: GuestAccount, survey: Assignment, refusals: Refusals) -> None:
    """Revoke the links sent to a number that is not the patient's, and doubt their answer."""
    right_number = None if refusals.is_wrong_number else account.phone
    live = survey.notices.filter(revoked_at=None)
    stale = [each for each in live.only("assignment", "phone") if each.destination != right_number]
    if not stale:
        return
    closing.revoke_notices(survey, live.filter(pk__in=[each.pk for each in stale]))
    response = survey.responses.filter(voided_at=None, content__isnull=False).first()
    is_number_known = any(each.destination for each in stale)  # retention may have wiped it
    if response and is_number_known and "helped_by" not in response.content:
        survey.concerns.get_or_create(kind=Concern.Kind.DOUBTFUL_ANSWER)


def copy_details(account: GuestAccount, survey: Assignment) -> None:
    recipient = survey.recipient
    if (recipient.name, recipient.phone) != (account.name, account.phone):
        recipient.name, recipient.phone = account.name, account.phone
        recipient.save(update_fields=["name", "phone"])


def _notify_anew(survey: Assignment, refusals: Refusals, reason: str) -> None:
    """Schedule the notice anew, and tell the hospital if what it last heard is no longer true."""
    before = survey.schedule
    outcome = _schedule_anew(survey, refusals)
    if outcome in (Outcome.REGISTERED, Outcome.RESENT):
        is_still_waiting = before.due_at is not None and before.notice_id is None
        if not is_still_waiting:
            events.queue_about(survey, outcome, reason=reason)
    elif before.due_at is not None:
        events.queue_about(survey, Outcome.NOTICE_FAILED, reason=WHY_NOT_SENT[outcome])


def _schedule_anew(survey: Assignment, refusals: Refusals) -> Outcome:
    """Schedule the notice as a resend would, but keep the survey's time and its expiry."""
    request = reachability.Request.kept_in(survey.schedule, not_before=timezone.now())
    skipped = reachability.why_no_notice(request, survey.recipient.account, refusals)
    columns = reachability.schedule_columns(request, skipped)
    del columns["opens_at"]
    Schedule.objects.filter(assignment=survey).update(notice=None, **columns)
    return skipped or (Outcome.RESENT if survey.notices.exists() else Outcome.REGISTERED)
