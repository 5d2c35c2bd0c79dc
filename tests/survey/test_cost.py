"""What keeps the whole job fast: few round trips, and no reading of old surveys."""

import math
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.models.functions import Now

from inbox import worker
from inbox.background import chores
from inbox.models import Message
from inbox.outbound import breaker
from survey.models import Notice, Schedule
from survey.notices import delivery_checks, holds, scheduling
from testbed import phones
from tests.support.driving import notify, round_trips, send
from tests.survey.notices.polling import in_one_wave

# Copies of one survey, under negative ids. A third were cancelled, and the others were notified.
OLD_SURVEYS = """
SET LOCAL session_replication_role = replica;
CREATE TEMP TABLE ids ON COMMIT DROP AS
SELECT n, md5(n::text) AS key, CASE WHEN n % 3 <> 0 THEN now() - interval '1 day' END AS sent_at
FROM generate_series(-6000, -1) AS n;
INSERT INTO survey_assignment (id, recipient_id, subject, number, newest_reference, form_id,
                               group_id, valid_for, consents, trace_context)
SELECT n, n, key, number, newest_reference, form_id, group_id, valid_for, consents, ''
FROM ids, (SELECT * FROM survey_assignment LIMIT 1) AS one;
INSERT INTO survey_task (assignment_id, status, expires_at)
SELECT n, 'OPEN', now() - interval '1 hour' FROM ids;
INSERT INTO survey_notice (id, assignment_id, state, note, token_key, expires_at, refusals, receipt)
SELECT key::uuid, n, 'DELIVERED', '', key, now(), 0, key FROM ids WHERE sent_at IS NOT NULL;
INSERT INTO survey_schedule (assignment_id, due_at, notice_id)
SELECT n, sent_at, CASE WHEN sent_at IS NOT NULL THEN key::uuid END FROM ids;
RESET session_replication_role;
ANALYZE survey_assignment, survey_task, survey_notice, survey_schedule, survey_form
"""
ROWS_READ = """
SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE relname ^@ 'survey_'
"""


@pytest.fixture(autouse=True)
def _warm_and_with_time_to_spare(simulator, monkeypatch, configure):
    configure(LOOKUP_CALLS=1, RESULT_CALLS=1, NOTICE_CALLS=1, INBOX_SWEEP_SECONDS=3600)
    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(breaker, "TRUSTED_SECONDS", math.inf)
    monkeypatch.setattr(breaker, "ANSWER_NOTED_EVERY", breaker.ANSWER_NOTED_EVERY * 60)
    monkeypatch.setattr(delivery_checks, "LONGEST_ROUND_SECONDS", 3600)
    in_one_wave(monkeypatch)
    new_patients(2, "warming")
    notify()
    Notice.objects.update(follow_at=None)


def new_patients(count, prefix="new"):
    for n in range(count):
        send(srvyDrawupNo=f"{prefix}-{n}", patno=f"{prefix}-{n}", mblNo=phones.number(n))


@pytest.mark.parametrize("count", [5, 20])
def test_each_step_stays_within_its_round_trips(simulator, count):
    new_patients(count)
    assert round_trips(lambda: worker.drain("registration")) <= 1 + 8 * count
    assert round_trips(lambda: worker.drain("results")) <= 1 + count
    assert round_trips(scheduling.queue_due_notices) <= 17
    assert round_trips(lambda: worker.drain("notices")) <= 1 + 6 * count

    simulator.alimtalk.delivery_seconds, calls = 1e-6, simulator.requests["alimtalk"]
    Notice.objects.exclude(follow_at=None).update(follow_at=Now())
    assert round_trips(delivery_checks.follow_notices) <= 8
    assert simulator.requests["alimtalk"] <= calls + 1
    assert Notice.objects.filter(state="DELIVERED").count() == count
    assert not Message.objects.open().exists()


def rows_read(action):
    with connection.cursor() as cursor:
        [(before,)] = cursor.execute(ROWS_READ).fetchall()
        action()
        [(after,)] = cursor.execute(ROWS_READ).fetchall()
    return after - before


def test_no_round_reads_the_old_surveys(admin_client, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=10)
    with connection.cursor() as cursor:
        cursor.execute(OLD_SURVEYS)
    new_patients(3)
    worker.drain("registration")
    rounds = {chore.name: chore.job for chore in chores.list_registered() if not chore.daily_at}
    rounds = {"dashboard": lambda: admin_client.get("/admin/", follow=True), **rounds}
    read = {name: rows_read(job) for name, job in rounds.items()}
    assert Notice.objects.filter(state="QUEUED").count() == 3
    assert {name: rows for name, rows in read.items() if rows > 500} == {}


def test_a_plan_that_was_made_on_small_tables_hashes_none_of_them():
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    for rows in (Notice.objects.all(), Schedule.objects.all()):
        assert "hashed" not in holds.with_holds(rows).explain(verbose=True)
