"""How many notices a phone gets: a daily limit for each number, and an interval for each survey.

The daily limit is applied when notices are queued, so that none waits a day in the outbox. It
counts the notices that are queued, and those that were sent within 24 hours.
"""

from collections import Counter
from datetime import timedelta
from typing import TypeVar

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from inbox import ledger
from survey.models import Notice, Schedule
from survey.models.subqueries import has_any

Row = TypeVar("Row", Schedule, Notice)

DAY = timedelta(hours=24)
PHONE_KEY = "assignment__recipient__account__phone_key"


def is_too_recent() -> Q:
    """True of a schedule or a notice whose survey had a notice within the interval."""
    interval = timedelta(minutes=settings.ENV.NOTICE_MIN_INTERVAL_MINUTES)
    recent = Notice.objects.filter(
        assignment=OuterRef("assignment"),
        accepted_at__gt=Now() - interval,
        revoked_at=None,  # a notice to a wrong number has not bothered this patient
    )
    return Q(has_any(recent))


def is_used_up() -> Q:
    """True of a schedule or a notice whose patient's number has reached the daily limit."""
    to_this_number = _counted().filter(phone_key=OuterRef(PHONE_KEY))
    return Q(Exists(to_this_number[settings.ENV.NOTICE_DAILY_LIMIT - 1 :]))


def within_the_limit(rows: list[Row]) -> list[Row]:
    """The rows for which a notice may be queued in this transaction. Earlier rows go first."""
    limit = settings.ENV.NOTICE_DAILY_LIMIT
    if not (limit and rows):
        return rows
    ledger.lock("daily limit")  # two beats must not both give out a number's last place
    keys = [row.assignment.recipient.account.phone_key for row in rows]
    by_number = _counted().filter(phone_key__in=keys).values_list("phone_key")
    counts = Counter(dict(by_number.annotate(Count("pk"))))
    allowed = []
    for row, key in zip(rows, keys, strict=True):
        counts[key] += 1
        if counts[key] <= limit:
            allowed.append(row)
    return allowed


def is_used_up_by_others(notice: Notice) -> bool:
    """Whether other notices have used up the limit, as they may have while this one was DEAD."""
    limit = settings.ENV.NOTICE_DAILY_LIMIT
    others = _counted().filter(phone_key=notice.phone_key).exclude(pk=notice.pk)
    return limit > 0 and others.count() >= limit


def _counted() -> QuerySet[Notice]:
    """A try that was not certainly refused may have reached the phone, so it counts."""
    since = Now() - DAY
    may_reach = Q(state=Notice.State.QUEUED) | Q(accepted_at__gt=since) | Q(tried_at__gt=since)
    return Notice.objects.exclude(phone_key="").filter(may_reach)
