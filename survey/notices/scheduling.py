"""Beat's chore that moves a notice or a reminder into the outbox, once it may go out.

The outbox is first come, first served. So it is given only what the workers will soon send, and
the newest notices get half of that room: a patient at the desk does not wait behind a campaign.
"""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now

from inbox.background.chores import for_one_round
from inbox.ledger.subject_batches import under_their_locks
from inbox.models import Message
from survey.links import tokens
from survey.models import Assignment, Notice, Schedule
from survey.notices import holds, limits, outbox, outcomes, reminders

MOST_EXPIRED_PER_ROUND = 2000
LEAST_ROOM = 500
ROUNDS_IN_STOCK = 2


def due() -> QuerySet[Schedule]:
    return Schedule.objects.filter(due_at__lte=Now(), notice=None)


def few_due() -> QuerySet[Schedule]:
    """As `due`, for a query that joins them to other tables."""
    return _expecting_few(due(), "due_at")


def unsent() -> QuerySet[Schedule]:
    """Those that are due, and those that wait in the outbox."""
    queued = Schedule.objects.filter(notice__state=Notice.State.QUEUED)
    both = few_due().values("pk").union(queued.values("pk"), all=True)
    return Schedule.objects.filter(pk__in=both)


def queue_due_notices() -> None:
    under_their_locks(_expire, for_one_round(_subjects(_expired(), MOST_EXPIRED_PER_ROUND)))
    if holds.hold_on_all():
        return
    room = _room_in_the_outbox()
    oldest = _subjects(_ready(), room)
    newest = _subjects(_ready().reverse(), room // 2) if len(oldest) == room else []
    chosen = list(dict.fromkeys([*newest, *oldest]))[:room]
    under_their_locks(_queue, for_one_round(chosen))
    reminded = _subjects(reminders.ready(), room - len(chosen), by="remind_at")
    under_their_locks(reminders.queue, for_one_round(reminded))


def _room_in_the_outbox() -> int:
    """A row that waits for a retry takes no room, or a few stuck ones would hold up the rest."""
    rows = Message.objects.filter(topic=holds.TOPIC)
    last_round = Now() - timedelta(seconds=settings.ENV.INBOX_SWEEP_SECONDS)
    stock = max(LEAST_ROOM, ROUNDS_IN_STOCK * rows.filter(finished_at__gt=last_round).count())
    return max(0, stock - rows.due().count() - rows.parked().count())


def _subjects(rows: QuerySet, most: int, by: str = "due_at") -> list[str]:
    return list(_expecting_few(rows, by).values_list("assignment__subject", flat=True)[:most])


def _expecting_few(rows: QuerySet, moment: str) -> QuerySet:
    """The same rows. A bound that the planner cannot see makes it start from the moment's index.

    Its statistics take cancelled surveys for due ones, so it would join whole tables each round.
    """
    return rows.filter(**{f"{moment}__gte": RawSQL("SELECT timestamptz '-infinity'", ())})


def _expired() -> QuerySet[Schedule]:
    return due().filter(assignment__task__expires_at__lte=Now())


def _ready() -> QuerySet[Schedule]:
    return holds.with_holds(due()).filter(hold="").order_by("due_at")


def _expire(subjects: list[str]) -> None:
    for notice in _take(_still_among(_expired(), subjects)):
        outcomes.give_up(notice, outcomes.EXPIRED, Notice.State.DROPPED)


def _queue(subjects: list[str]) -> None:
    outbox.add(_take(limits.within_the_limit(_still_among(_ready(), subjects))))


def _still_among(rows: QuerySet[Schedule], subjects: list[str]) -> list[Schedule]:
    """Asked again under the subjects' locks."""
    return list(rows.filter(assignment__subject__in=subjects).select_related(*outbox.RELATED))


def _take(schedules: list[Schedule]) -> list[Notice]:
    """Make their notices."""
    notices = Notice.objects.bulk_create(_new_notice(each.assignment) for each in schedules)
    for schedule, notice in zip(schedules, notices, strict=True):
        schedule.notice = notice
    # As bulk_update would, without its CASE of one branch per row.
    Schedule.objects.bulk_create(
        schedules, update_conflicts=True, unique_fields=["assignment"], update_fields=["notice"]
    )
    return notices


def _new_notice(survey: Assignment) -> Notice:
    notice = tokens.new_notice(survey)
    notice.phone_key = survey.recipient.account.phone_key
    return notice
