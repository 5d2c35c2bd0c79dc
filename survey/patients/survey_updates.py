"""Bringing a patient's surveys in line with her account, after she has changed.

It compares states and replays no events, so it may run at any time, and again. Whoever changes her
holds her account, and so must not wait for a survey's lock. A survey that is busy is left to a
chore, and her notices are held until then.
"""

from django.db import transaction
from django.utils import timezone

from inbox.background.chores import for_one_round
from inbox.background.heartbeats import survive
from inbox.ledger.transitions import lock_free
from inbox.phrases import phrase
from survey.lifecycle import closing, events
from survey.lifecycle.events import Outcome
from survey.models import Assignment, Concern, GuestAccount, Schedule, Task
from survey.patients import accounts, declines, reachability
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


def to_her_surveys(
    account: GuestAccount, but: Assignment | None = None, most: int | None = MOST_AT_ONCE
) -> None:
    """Call this while holding her account. `but` is a survey that the caller sees to."""
    surveys = accounts.surveys_of(account).exclude(task__status=Task.Status.WITHDRAWN)
    surveys = surveys.exclude(pk=but.pk) if but else surveys
    subjects = list(surveys.values_list("subject", flat=True))
    free = lock_free(subjects) if most is None or len(subjects) <= most else []
    related = ("task", "schedule", "recipient", "form")
    for survey in surveys.filter(subject__in=free).select_related(*related).order_by("pk"):
        to_survey(account, survey)
    account.has_lagging_surveys = len(free) < len(subjects)
    account.save(update_fields=["has_lagging_surveys"])
    if not declines.of(declines.Addressee.of(account)).is_wrong_number:
        hers = Concern.objects.filter(assignment__in=accounts.surveys_of(account))
        hers.filter(kind=Concern.Kind.WRONG_NUMBER).delete()


def catch_up() -> None:
    """Beat's chore."""
    lagging = GuestAccount.objects.filter(has_lagging_surveys=True)
    for patient_key in for_one_round(lagging.values_list("patient_key", flat=True)):
        survive(_catch_up_with, patient_key)


@transaction.atomic
def _catch_up_with(patient_key: str) -> None:
    if account := accounts.locked(patient_key):
        to_her_surveys(account, most=None)


def to_survey(account: GuestAccount, survey: Assignment) -> None:
    """Call this while holding her account and the survey."""
    survey.recipient.account = account
    refusals = declines.of_survey(survey)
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
    """Revoke the links that went to a number that is not hers, and doubt an answer from one."""
    hers = None if refusals.is_wrong_number else account.phone
    live = survey.notices.filter(revoked_at=None)
    # A notice of an early release kept no number, and went to its survey's.
    numbers = {pk: phone or survey.recipient.phone for pk, phone in live.values_list("pk", "phone")}
    stale = [pk for pk, phone in numbers.items() if phone != hers]
    if not stale:
        return
    closing.revoke_notices(survey, live.filter(pk__in=stale))
    response = survey.responses.filter(voided_at=None, content__isnull=False).first()
    is_number_known = any(numbers[pk] for pk in stale)  # retention may have wiped it
    if response and is_number_known and "helped_by" not in response.content:
        survey.concerns.get_or_create(kind=Concern.Kind.DOUBTFUL_ANSWER)


def copy_details(account: GuestAccount, survey: Assignment) -> None:
    recipient = survey.recipient
    if (recipient.name, recipient.phone) != (account.name, account.phone):
        recipient.name, recipient.phone = account.name, account.phone
        recipient.save(update_fields=["name", "phone"])


def _notify_anew(survey: Assignment, refusals: Refusals, reason: str) -> None:
    """The hospital is told only if what it has heard of the notice is no longer true."""
    before = survey.schedule
    outcome = _schedule_anew(survey, refusals)
    if outcome in (Outcome.REGISTERED, Outcome.RESENT):
        is_still_waiting = before.due_at is not None and before.notice_id is None
        if not is_still_waiting:
            events.queue_about(survey, outcome, reason=reason)
    elif before.due_at is not None:
        events.queue_about(survey, Outcome.NOTICE_FAILED, reason=WHY_NOT_SENT[outcome])


def _schedule_anew(survey: Assignment, refusals: Refusals) -> Outcome:
    """As a resend would, but the survey keeps its time and its expiry."""
    request = reachability.Request.kept_in(survey.schedule, not_before=timezone.now())
    skipped = reachability.why_no_notice(request, survey.recipient.account, refusals)
    columns = reachability.schedule_columns(request, skipped)
    del columns["opens_at"]
    Schedule.objects.filter(assignment=survey).update(notice=None, **columns)
    return skipped or (Outcome.RESENT if survey.notices.exists() else Outcome.REGISTERED)
