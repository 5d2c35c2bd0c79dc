from inbox import ledger
from inbox.errors import BusinessError
from inbox.ledger import wakeups
from inbox.models import Message
from inbox.monitoring import status
from inbox.sweep import sweep
from tests.support.driving import expire_leases, row, skip_waits, work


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
