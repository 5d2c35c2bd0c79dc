"""What keeps the ledger fast: few round trips, and plans that never walk the table."""

import json
import re
from collections import defaultdict
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inbox import worker
from inbox.ledger import statements
from inbox.ledger.prepared import prepared
from inbox.monitoring import status
from tests.support.driving import MESSAGE, post_body, round_trips, send

CURRENT, HELD, BY_ID = "one_current_row_per_subject", "message_held", "inbox_message_pkey"
FINISHED_AND_HELD = """
INSERT INTO inbox_message (box, topic, subject, payload, reference, status, finished_at)
SELECT 'inbox', 'toy', CASE WHEN n > 4000 THEN 'stuck' ELSE n::text END, '', '',
       CASE WHEN n > 4000 THEN 'RECEIVED' ELSE 'COMPLETED' END, CASE WHEN n <= 4000 THEN now() END
FROM generate_series(1, 5000) AS n
"""
A_FEW_FINISHED = """
INSERT INTO inbox_message (box, topic, subject, payload, reference, status, finished_at)
SELECT 'inbox', 'topic ' || n % 3, md5(n::text), '', '', 'COMPLETED', now()
FROM generate_series(1, 60) AS n
"""
FILLINGS = {"empty": None, "small": A_FEW_FINISHED, "large": FINISHED_AND_HELD}
# ANALYZE keeps the old statistics of an empty table, and autovacuum may have made some.
FORGET_STATISTICS = "DELETE FROM pg_statistic WHERE starelid = 'inbox_message'::regclass"


@pytest.fixture(autouse=True)
def _a_drain_never_runs_out_of_time(monkeypatch):
    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: 0))


def test_intake_is_one_round_trip(db):
    send()
    assert round_trips(send) <= 1


def test_intake_with_an_idempotency_key_is_one_round_trip(db):
    def send_with(key):
        assert post_body(json.dumps(MESSAGE), **{"Idempotency-Key": key}).status_code == 200

    send_with("first")
    assert round_trips(lambda: send_with("second")) <= 1


def test_a_drain_is_one_round_trip_per_message(feed):
    for n in range(5):
        feed.add("a", str(n))
    assert round_trips(lambda: worker.drain("toy")) <= 1 + 5
    assert feed.applied == list("01234")


@pytest.mark.parametrize("table", FILLINGS)
@pytest.mark.parametrize(
    ("statement", "indexes"),
    [
        ("ADD", {CURRENT, HELD}),
        ("ADD_ONCE", {CURRENT, HELD}),
        ("ADD_ALL", {CURRENT, HELD}),
        ("CLAIM", {"message_claimable", BY_ID}),
        ("END", {BY_ID}),
        ("PROMOTE", {CURRENT, HELD, BY_ID}),
        ("HOLDING_SUBJECTS", {CURRENT, HELD}),
    ],
)
def test_each_statement_reads_only_its_own_indexes(db, table, statement, indexes):
    preparation, execution = (
        text.replace("ledger_", f"{table}_") for text in prepared(getattr(statements, statement))
    )
    with connection.cursor() as cursor:
        cursor.execute("TRUNCATE inbox_message CASCADE")
        cursor.execute(FORGET_STATISTICS)
        if FILLINGS[table]:
            cursor.execute(FILLINGS[table])
        cursor.execute("ANALYZE inbox_message")
        cursor.execute(preparation)
        cursor.execute(f"EXPLAIN {execution}", defaultdict(lambda: None))
        plan = "\n".join(line for (line,) in cursor.fetchall())
    assert set(re.findall(r"Scan (?:using|on) (\w*(?:message|current)\w*)", plan)) == indexes, plan
    assert "Sort" not in plan or statement == "ADD_ALL"  # which sorts only what it is given


def test_the_oldest_open_row_is_found_without_reading_the_others(feed):
    with connection.cursor() as cursor:
        cursor.execute(FINISHED_AND_HELD)
        cursor.execute("ANALYZE inbox_message")
        with CaptureQueriesContext(connection) as queries:
            status.topics()
        [query] = (q["sql"] for q in queries if "COALESCE" in q["sql"] and "'toy'" in q["sql"])
        cursor.execute(f"EXPLAIN {query}")
        plan = str(cursor.fetchall())
    assert ("message_open_since" in plan, "Sort" in plan) == (True, False)
