from datetime import timedelta

import pytest
from django.db import IntegrityError, OperationalError
from django.utils import timezone

from inbox import ledger
from inbox.errors import BusinessError, Outage
from inbox.ledger import counts, wakeups
from inbox.models import Attempt, Message, Pause
from inbox.monitoring import status
from inbox.sweep import sweep
from tests.driving import expire_leases, skip_waits, work, work_to_the_end


def row(message_id):
    return Message.objects.get(id=message_id)


def test_a_message_completes_once_with_a_history_row(feed):
    message = feed.add("a", "first")
    work()
    work()
    assert feed.applied == ["first"]
    assert row(message).status == "COMPLETED"
    assert [attempt.outcome for attempt in row(message).history.all()] == ["COMPLETED"]


def test_the_wait_doubles_with_jitter_until_the_fifth_failure_is_dead(feed):
    feed.errors["x"] = BusinessError("No such form")
    message = feed.add("a", "x")
    factors = []
    for usual in (30, 60, 120, 240):
        work()
        failed = row(message)
        assert failed.status == "FAILED"
        factors.append((failed.due_at - failed.history.last().ended_at).total_seconds() / usual)
        skip_waits()
    work()
    assert all(0.5 <= factor <= 1.5 for factor in factors)
    assert len(set(factors)) > 1
    assert (row(message).status, row(message).attempts) == ("DEAD", 5)
    assert row(message).history.count() == 5
    assert feed.died == [("x", "No such form")]


def test_a_waiting_message_holds_up_its_own_subject_and_no_other(feed):
    feed.errors["send"] = BusinessError("Not yet")
    for subject, payload in (("a", "send"), ("a", "submit"), ("b", "other")):
        feed.add(subject, payload)
    work()
    assert feed.applied == ["other"]
    feed.errors.clear()
    skip_waits()
    work()
    assert feed.applied == ["other", "send", "submit"]


def test_a_dead_message_lets_the_next_one_go(feed):
    feed.errors["bad"] = BusinessError("Never")
    feed.add("a", "bad")
    feed.add("a", "good")
    work_to_the_end()
    assert feed.applied == ["good"]


@pytest.mark.parametrize("text", ["a\0b", "\ud800", "x" * 2**20], ids=["NUL", "surrogate", "1 MB"])
@pytest.mark.parametrize("kind", [BusinessError, ValueError])
def test_any_error_text_is_recorded(feed, kind, text):
    feed.errors["x"] = kind(text)
    message = feed.add("a", "x")
    work()
    assert (row(message).status, row(message).attempts) == ("FAILED", 1)
    attempt = row(message).history.get()
    assert 0 < len(attempt.quoted or attempt.cause) <= 2000


def test_the_sender_hears_a_fixed_text_for_a_system_error(feed):
    feed.errors["x"] = KeyError("a patient's name")
    message = feed.add("a", "x")
    work_to_the_end()
    assert feed.died == [("x", "A system error kept the message from being processed.")]
    assert row(message).cause == "Unexpected KeyError"


@pytest.mark.parametrize("error", [Outage("Away"), OperationalError()])
def test_an_outage_charges_nothing_and_leaves_one_history_row(feed, error):
    feed.errors["x"] = error
    message = feed.add("a", "x")
    work_to_the_end()
    work_to_the_end()
    assert (row(message).status, row(message).attempts) == ("RECEIVED", 0)
    assert [attempt.outcome for attempt in row(message).history.all()] == ["OUTAGE"]


def test_lost_leases_are_counted_apart_and_the_fifth_is_dead(feed):
    message = feed.add("a", "x")
    for _ in range(5):
        assert ledger.claim("toy").id == message
        expire_leases()
        sweep()
    assert (row(message).status, row(message).attempts, row(message).lost_leases) == ("DEAD", 0, 5)
    assert len(feed.died) == 1


def test_the_sweep_wakes_a_worker_only_for_what_is_due(feed, monkeypatch):
    woken = []
    monkeypatch.setattr(wakeups, "wake", woken.append)
    feed.errors["x"] = BusinessError("Not yet")
    feed.add("a", "x")
    sweep()
    assert woken == ["toy"]  # its wake-up was lost
    work()
    sweep()
    assert woken == ["toy"]
    skip_waits()
    sweep()
    assert woken == ["toy", "toy"]  # its retry is due


def test_the_sweep_repairs_a_subject_without_a_current_row(feed):
    for subject, payload in (("a", "1"), ("a", "2"), ("b", "3")):
        feed.add(subject, payload)
    Message.objects.update(due_at=None)
    feed.add("a", "4")
    work()
    assert feed.applied == []
    sweep()
    work()
    assert [payload for payload in feed.applied if payload != "3"] == ["1", "2", "4"]
    assert "3" in feed.applied


def test_one_bad_row_does_not_end_a_sweep(feed):
    bad, good = feed.add("a", "bad"), feed.add("b", "good")
    Message.objects.filter(id=bad).update(lost_leases=4, reference={})  # its on_dead will raise
    assert ledger.claim("toy")
    assert ledger.claim("toy")
    expire_leases()
    sweep()
    assert (row(bad).status, row(good).status) == ("PROCESSING", "RECEIVED")
    assert not status.is_stale(status.last_sweep())


def test_a_paused_topic_is_not_claimed(feed):
    feed.add("a", "x")
    pause = Pause.objects.create(topic="toy")
    assert ledger.claim("toy") is None
    pause.delete()
    assert ledger.claim("toy")


def test_the_database_refuses_two_current_rows_of_a_subject(feed):
    feed.add("a", "1")
    second = feed.add("a", "2")
    with pytest.raises(IntegrityError, match="one_current_row_per_subject"):
        Message.objects.filter(id=second).update(due_at=timezone.now())


def test_counts_survive_folding_and_removal(feed):
    feed.errors["bad"] = BusinessError("Never")
    for payload in ("bad", "1", "2"):
        feed.add(payload, payload)
    work_to_the_end()
    counts.fold()
    Attempt.objects.all().delete()
    Message.objects.filter(subject="1").delete()
    counts.fold()
    assert +counts.by_topic()["toy"] == {"COMPLETED": 1, "DEAD": 1}
    flow = counts.flow(["toy"], timezone.now() - timedelta(hours=1), timedelta(hours=2))
    assert flow == {0: {"accepted": 3, "completed": 2, "failed": 1}}
