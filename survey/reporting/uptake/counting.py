"""Beat's chore that keeps the totals, so that the screen costs the same at any number of surveys.

Triggers note each survey that may have changed. Its share of the totals is then worked out afresh:
the old share is taken out, and the new share put in. So noting a survey twice does no harm.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import product

from django.conf import settings
from django.db import connection, transaction

from inbox import ledger
from survey.models import UptakeChange, UptakeShare, UptakeTotal
from survey.reporting.uptake import bands, periods

STAGES = ("registered", "due", "notified", "delivered", "answered")
WIDTH = len(STAGES) + bands.COUNT
BATCH = 1000

Cell = tuple[str, date, int, int, int, str]  # a total's grain, start, form, group, plan, timepoint

# Selects UptakeShare's fields: how far each of the surveys has got, and its time to answer.
# A survey is due once it is answered, or a notice of it has left the queue. A notice that was
# dropped unsent counts only while the survey wants it, and so not after a resend or a CANCEL.
PROGRESS = """
SELECT survey.id, (coalesce(survey.due_at, registered_at) AT TIME ZONE %(zone)s)::date,
       form_id, group_id,
       coalesce((SELECT plan_id FROM survey_enrolment WHERE id = enrolment_id), 0), timepoint,
       coalesce(has_left, false) OR submitted_at IS NOT NULL,
       notified_at IS NOT NULL, coalesce(is_delivered, false), submitted_at IS NOT NULL,
       CASE WHEN submitted_at >= notified_at THEN extract(epoch FROM submitted_at - notified_at) END
FROM survey_assignment AS survey,
LATERAL (
    SELECT min(accepted_at) AS notified_at, bool_or(state = 'DELIVERED') AS is_delivered,
           bool_or(
               accepted_at IS NOT NULL OR state NOT IN ('QUEUED', 'DROPPED')
               OR (state = 'DROPPED' AND notice.id = wanted.notice_id)
           ) AS has_left
    FROM survey_notice AS notice LEFT JOIN survey_schedule AS wanted USING (assignment_id)
    WHERE assignment_id = survey.id
) AS notices,
LATERAL (
    SELECT min(submitted_at) AS submitted_at
    FROM survey_response WHERE assignment_id = survey.id AND voided_at IS NULL
) AS response
WHERE survey.id = ANY(%(ids)s)
  AND (SELECT status FROM survey_task WHERE assignment_id = survey.id) <> 'WITHDRAWN'
"""

# Adds to the totals, place by place, and makes those that are missing.
ADD = """
INSERT INTO survey_uptaketotal AS total (grain, start, form, "group", plan, timepoint, counts)
VALUES (%s, %s, %s, %s, %s, %s, %s::int[])
ON CONFLICT (grain, start, form, "group", plan, timepoint) DO UPDATE
SET counts = ARRAY(SELECT old + more FROM unnest(total.counts, excluded.counts) AS _ (old, more))
"""


def catch_up() -> None:
    stop_at = time.monotonic() + settings.ENV.INBOX_SWEEP_SECONDS / 4
    while _count_a_batch() == BATCH and time.monotonic() < stop_at:
        pass


@transaction.atomic
def _count_a_batch() -> int:
    ledger.lock("uptake")  # two beats must not both take out a share
    changes = dict(UptakeChange.objects.order_by("id").values_list("id", "survey")[:BATCH])
    if not changes:
        return 0
    ids = list(set(changes.values()))
    old, new = UptakeShare.objects.filter(survey__in=ids), _shares_of(ids)
    _add(_differences(list(old), new))
    old.delete()
    UptakeShare.objects.bulk_create(new)
    UptakeChange.objects.filter(id__in=changes).delete()
    return len(changes)


def _shares_of(ids: list[int]) -> list[UptakeShare]:
    with connection.cursor() as cursor:
        cursor.execute(PROGRESS, {"ids": ids, "zone": settings.TIME_ZONE})
        return [
            UptakeShare(*fields, band=None if seconds is None else bands.band_of(float(seconds)))
            for *fields, seconds in cursor.fetchall()
        ]


def _differences(old: list[UptakeShare], new: list[UptakeShare]) -> dict[Cell, Counter[int]]:
    by_cell: dict[Cell, Counter[int]] = defaultdict(Counter)
    for sign, shares in ((-1, old), (1, new)):
        for share in shares:
            reached = (True, share.is_due, share.is_notified, share.is_delivered, share.is_answered)
            places = {place: sign for place, has in enumerate(reached) if has}
            if share.band is not None:
                places[len(STAGES) + share.band] = sign
            for cell in _cells_of(share):
                by_cell[cell].update(places)
    return by_cell


def _cells_of(share: UptakeShare) -> Iterator[Cell]:
    for form, group in product((share.form, UptakeTotal.ALL), (share.group, UptakeTotal.ALL)):
        for grain in periods.SHOWN:
            yield grain, periods.start_of(grain, share.day), form, group, UptakeTotal.ALL, ""
        if share.timepoint:
            yield *UptakeTotal.EVER, form, group, share.plan, share.timepoint


def _add(differences: dict[Cell, Counter[int]]) -> None:
    rows = [
        (*cell, "{" + ",".join(str(amounts[place]) for place in range(WIDTH)) + "}")
        for cell, amounts in differences.items()
        if any(amounts.values())
    ]
    with connection.cursor() as cursor:
        cursor.executemany(ADD, rows)
