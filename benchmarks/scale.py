"""The product on large tables."""

import json
import sys

from benchmarks import engine
from benchmarks.lab import Lab
from testbed.stack import KEY
from testbed.waiting import eventually

ENDINGS = ("csv", "xlsx")
# Half inbox and half outbox, over the last 80 days, each with its attempt.
FINISHED = """
INSERT INTO inbox_message (
    box, topic, subject, payload, reference, owner_key, sender_key, status, received_at, finished_at
)
SELECT (ARRAY['inbox', 'outbox'])[n % 2 + 1], (ARRAY['registration', 'results'])[n % 2 + 1],
       md5((n / 2)::text), '\\x{sealed}', '\\x{sealed}', md5('owner' || n / 2), md5('sender' || n),
       'COMPLETED', at, at
FROM generate_series(1, {rows}) AS n,
     LATERAL (SELECT now() - interval '80 days' * (1 - n::float / {rows})) AS moment (at);
INSERT INTO inbox_attempt (message_id, started_at, ended_at, outcome, cause, detail, calls)
SELECT id, finished_at, finished_at, 'COMPLETED', '', '', '[]' FROM inbox_message
"""
HELD = """
INSERT INTO inbox_message (box, topic, subject, payload, reference, status, due_at)
SELECT 'inbox', 'registration', md5('held'), '\\x{sealed}', '\\x{sealed}',
       CASE n WHEN 0 THEN 'FAILED' ELSE 'RECEIVED' END, CASE n WHEN 0 THEN now() + '1 day' END
FROM generate_series(0, {rows}) AS n
"""
FOLD_TALLY = """
WITH gone AS (DELETE FROM inbox_tally RETURNING *)
INSERT INTO inbox_tally (topic, before, after, period, rows, folded)
SELECT topic, before, after, 'epoch', sum(rows), true FROM gone GROUP BY 1, 2, 3
"""
LEFT_BY_INTAKE = "DELETE FROM inbox_message WHERE status = 'RECEIVED' AND due_at IS NOT NULL"


def fill(lab: Lab, database: str, finished: int, held: int) -> str:
    lab.fresh(database)
    sealed = lab.run(database, "ours", "seal").strip()
    lab.sql(database, FINISHED.format(sealed=sealed, rows=finished))
    lab.sql(database, HELD.format(sealed=sealed, rows=held))
    lab.sql(database, FOLD_TALLY)  # as the sweep would have, bit by bit, over those 80 days
    lab.sql(database, "VACUUM FULL inbox_tally")
    lab.sql(database, "VACUUM ANALYZE")
    return database


def intake(lab: Lab, database: str) -> float:
    rate = engine.intake(lab, "ours", database)
    lab.sql(database, LEFT_BY_INTAKE)
    return rate


def intake_during_purge(lab: Lab, database: str) -> float:
    removed = "SELECT coalesce(sum(rows), 0) FROM inbox_tally WHERE before = 'COMPLETED'"
    before = lab.sql(database, removed)
    with lab.running(database, "ours", "purge"):
        eventually(lambda: lab.sql(database, removed) != before, "the purge to begin")
        return intake(lab, database)


def screens(lab: Lab, database: str) -> dict[str, float]:
    return dict(json.loads(lab.run(database, "ours", "screens", token=KEY)))


def uptake(lab: Lab, surveys: int) -> dict[str, float]:
    database = lab.fresh()
    lab.run(
        database, "ours", "fill surveys", count=surveys, forms=10, answered=6, with_answers=False
    )
    seconds = float(lab.run(database, "ours", "count uptake"))
    print(f"  {surveys:,} surveys were counted in {seconds:.0f} s", file=sys.stderr)
    lab.sql(database, "VACUUM ANALYZE")
    return dict(json.loads(lab.run(database, "ours", "screens", token=KEY, of_uptake=True)))


def record(lab: Lab, surveys: int) -> dict[str, float]:
    database = lab.fresh()
    lab.run(
        database, "ours", "fill surveys", count=surveys, forms=10, answered=6, with_answers=False
    )
    lab.run(database, "ours", "add a record")
    return dict(json.loads(lab.run(database, "ours", "screens", token=KEY, of_records=True)))


def exports(lab: Lab, responses: int) -> dict[str, float]:
    """Measure an export, and return its figures by format and unit."""
    database = lab.fresh()
    lab.run(
        database, "ours", "fill surveys", count=responses, forms=1, answered=10, with_answers=True
    )
    figures: dict[str, float] = {}
    for ending in ENDINGS:
        printed = lab.run(database, "ours", "export", file=str(lab.folder / f"export.{ending}"))
        if f"Wrote {responses} survey" not in printed:
            raise RuntimeError(printed)
        measured = json.loads(printed.splitlines()[-1])
        figures |= {f"{ending}, {unit}": figure for unit, figure in measured.items()}
    return figures
