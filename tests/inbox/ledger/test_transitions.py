import pytest
from django.db import IntegrityError
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from inbox import ledger
from inbox.errors import BusinessError
from inbox.models import Message, Pause
from tests.support.driving import row, skip_waits, work, work_to_the_end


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


def test_a_lock_is_refused_outside_a_transaction():
    with pytest.raises(TransactionManagementError):
        ledger.lock("a")
