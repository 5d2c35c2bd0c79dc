"""Exact counts that cost the same at any table size.

A trigger appends a row to the tally for every change of state, in the same transaction. Appending
makes no writer wait for another. The sweep folds those rows into one per five minutes.
"""

from collections import Counter, defaultdict
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import Q, Sum

from inbox.models import Status, Tally

PERIOD = timedelta(minutes=5)
DISMISSED = "DISMISSED"

# Replaces the tally's new rows by one sum per period. The last two periods are summed again, and
# all that is too old for the chart goes into one row.
FOLD = """
WITH gone AS (
    DELETE FROM inbox_tally WHERE id IN (
        SELECT id FROM inbox_tally
        WHERE NOT folded OR period > now() - 2 * %(period)s::interval
           OR period < now() - interval '26 hours'
        LIMIT 100000 FOR UPDATE SKIP LOCKED
    ) RETURNING *
)
INSERT INTO inbox_tally (topic, before, after, period, rows, folded)
SELECT topic, before, after,
       CASE WHEN period < now() - interval '26 hours' THEN 'epoch'
            ELSE date_bin(%(period)s, period, 'epoch') END,
       sum(rows), true
FROM gone GROUP BY 1, 2, 3, 4
"""


def fold() -> None:
    with connection.cursor() as cursor:
        cursor.execute(FOLD, {"period": f"{PERIOD.seconds} s"})


def by_topic() -> defaultdict[str, Counter[str]]:
    """Rows by topic and state. Dismissed ones count as DISMISSED, not as DEAD."""
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    moves = Tally.objects.values_list("topic", "before", "after").annotate(total=Sum("rows"))
    for topic, before, after, rows in moves:
        totals[topic][before] -= rows
        totals[topic][after] += rows
    for states in totals.values():
        del states[""]
    return totals


def flow(topics: list[str], start: datetime, step: timedelta) -> defaultdict[int, Counter[str]]:
    """How many rows were accepted, completed and failed for good, in each step since `start`."""
    steps: defaultdict[int, Counter[str]] = defaultdict(Counter)
    names = {Status.COMPLETED.value: "completed", Status.DEAD.value: "failed"}
    moves = (
        Tally.objects.filter(Q(before="") | Q(after__in=names), topic__in=topics, period__gte=start)
        .values_list("period", "after")
        .annotate(total=Sum("rows"))
    )
    for period, after, rows in moves:
        steps[(period - start) // step][names.get(after, "accepted")] += rows
    return steps
