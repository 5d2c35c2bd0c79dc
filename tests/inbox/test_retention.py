import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from inbox import ledger, retention
from inbox.models import Attempt, AuditEntry, Message, Pause
from survey.models import hashes
from tests.support.driving import NAME, age, command, send, work, work_to_the_end


def grow_old(days):
    age(Message.objects.all(), "received_at", "finished_at", days=days)


def states():
    return {row.id: (row.status, row.payload is not None) for row in Message.objects.all()}


def test_settled_rows_are_wiped_after_7_days_and_removed_after_90(simulator, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    done = send(srvyDrawupNo="done")
    dead, dismissed = (send(srvyDrawupNo=number, formCd="NOPE") for number in ("dead", "gone"))
    work_to_the_end()
    ledger.dismiss(hashes.subject("gone"), dismissed, "A test", timezone.now())
    Pause.objects.create(topic="results")
    send(srvyDrawupNo="undelivered")
    work()
    send(srvyDrawupNo="open")
    Attempt.objects.update(quoted=NAME)
    before = states()
    kept = {id: state for id, state in before.items() if state[0] == "RECEIVED" or id == dead}
    assert len(kept) == 3

    grow_old(6)
    command("inbox_purge")
    grow_old(2)
    assert "6 payloads wiped" in command("inbox_purge", "--dry-run")
    assert states() == before
    command("inbox_purge")
    assert states() == {id: (status, id in kept) for id, (status, _) in before.items()}
    assert Attempt.objects.get(message=done).quoted is None
    grow_old(83)
    command("inbox_purge")
    assert states() == kept


def test_the_commands_own_age_overrides_the_setting(simulator):
    send()
    work()
    assert "2 messages removed" in command("inbox_purge", "--older-than-days", 0)
    with pytest.raises(CommandError, match="0 or more"):
        command("inbox_purge", "--older-than-days", -1)


def test_a_dead_row_stays_superseded_after_its_successor_is_removed(simulator):
    dead = send(formCd="NOPE")
    work_to_the_end()
    send()
    work()
    command("inbox_purge", "--older-than-days", 0)
    assert Message.objects.superseded().get().id == dead


def test_a_step_that_fails_keeps_no_later_step_from_running(simulator, monkeypatch):
    def times_out(rows):
        connection.cursor().execute("SET LOCAL statement_timeout = 1; SELECT pg_sleep(60)")

    send()
    work()
    steps = [
        retention.Step("slow", Attempt.objects.all(), times_out),
        retention.Step("all removed", Message.objects.all()),
    ]
    monkeypatch.setattr(retention, "RULES", [lambda: steps])
    with pytest.raises(retention.IncompletePurge):
        retention.purge()
    assert not Message.objects.exists()
    assert AuditEntry.objects.get().detail == "2 all removed; unfinished: slow (OperationalError)"


def test_a_step_walks_its_wider_set_once(feed, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    for subject in "abbbbbaa":
        feed.add(subject, "x")
    rows = Message.objects.all()
    step = retention.Step("a removed", rows.filter(subject="a"), among=rows)
    assert list(step.batches()) == [1, 2]
    assert set(rows.values_list("subject", flat=True)) == {"b"}
