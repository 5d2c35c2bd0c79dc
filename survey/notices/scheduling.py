"""Beat's chore that moves a notice or a reminder into the outbox, once it may go out.

The outbox is first come, first served, so it is given only what the workers will soon send. The
newest notices get half of the places, so that a patient at the desk need not wait for a campaign.
"""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now

from inbox.background.chores import limit_to_one_round
from inbox.ledger.subject_batches import run_in_locked_batches
from inbox.models import Message, Restore
from inbox.phrases import joined
from survey.models import Notice, Schedule
from survey.notices import derived_ids, holds, limits, outbox, outcomes, reminders

MOST_EXPIRED_PER_ROUND = 2000
FEWEST_PLACES = 500
ROUNDS_QUEUED_AHEAD = 2


def due() -> QuerySet[Schedule]:
    return Schedule.objects.filter(due_at__lte=Now(), notice=None)


def due_by_index() -> QuerySet[Schedule]:
    """The same schedules as `due`, for a query that joins them to other tables."""
    return _using_index_on("due_at", due())


def unsent() -> QuerySet[Schedule]:
    """The schedules whose notice is due, or waits in the outbox."""
    queued = Schedule.objects.filter(notice__state=Notice.State.QUEUED)
    both = due_by_index().values("pk").union(queued.values("pk"), all=True)
    return Schedule.objects.filter(pk__in=both)


def queue_due_notices() -> None:
    run_in_locked_batches(
        _expire, limit_to_one_round(_subjects(_expired(), MOST_EXPIRED_PER_ROUND))
    )
    if holds.why_all_wait():
        return
    places = _free_places()
    oldest = _subjects(_ready(), places)
    newest = _subjects(_ready().reverse(), places // 2) if len(oldest) == places else []
    chosen = list(dict.fromkeys([*newest, *oldest]))[:places]
    run_in_locked_batches(_queue, limit_to_one_round(chosen))
    reminded = _subjects(reminders.ready(), places - len(chosen), by="remind_at")
    run_in_locked_batches(reminders.queue, limit_to_one_round(reminded))


def _free_places() -> int:
    """How many more notices the outbox takes. Retries do not count, or they could fill it."""
    rows = Message.objects.filter(topic=holds.TOPIC)
    last_round = Now() - timedelta(seconds=settings.ENV.INBOX_SWEEP_SECONDS)
    sent_in_last_round = rows.filter(finished_at__gt=last_round).count()
    places = max(FEWEST_PLACES, ROUNDS_QUEUED_AHEAD * sent_in_last_round)
    return max(0, places - rows.due().count() - rows.parked().count())


def _subjects(rows: QuerySet, most: int, by: str = "due_at") -> list[str]:
    return list(_using_index_on(by, rows).values_list("assignment__subject", flat=True)[:most])


def _using_index_on(column: str, rows: QuerySet) -> QuerySet:
    """Add a bound that every row meets, so that the planner starts from the column's index.

    PostgreSQL's statistics take cancelled surveys for due ones, so it would join whole tables.
    """
    return rows.filter(**{f"{column}__gte": RawSQL("SELECT timestamptz '-infinity'", ())})


def _expired() -> QuerySet[Schedule]:
    return due().filter(assignment__task__expires_at__lte=Now())


def _ready() -> QuerySet[Schedule]:
    return holds.with_holds(due()).filter(hold="").order_by("due_at")


def _expire(subjects: list[str]) -> None:
    note = outcomes.EXPIRED
    # A lost survey that is sent again looks like a new one, so any of these may have gone out.
    if Restore.objects.recent().exists():
        note = joined(" ", [note, outcomes.IN_DOUBT])
    for notice in _create_notices(_reread(_expired(), subjects)):
        outcomes.give_up(notice, note, Notice.State.DROPPED)


def _queue(subjects: list[str]) -> None:
    outbox.add(_create_notices(limits.within_the_limit(_reread(_ready(), subjects))))


def _reread(rows: QuerySet[Schedule], subjects: list[str]) -> list[Schedule]:
    """Read the subjects' schedules again, now that their locks are held."""
    return list(rows.filter(assignment__subject__in=subjects).select_related(*outbox.RELATED))


def _create_notices(schedules: list[Schedule]) -> list[Notice]:
    notices = Notice.objects.bulk_create(derived_ids.new_notices(schedules))
    for schedule, notice in zip(schedules, notices, strict=True):
        schedule.notice = notice
    # An upsert, since bulk_update would build a CASE with a branch for each row.
    Schedule.objects.bulk_create(
        schedules, update_conflicts=True, unique_fields=["assignment"], update_fields=["notice"]
    )
    return notices
