from inbox import ledger
from inbox.errors import BusinessError
from inbox.ledger import statements, wakeups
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


def test_a_step_that_fails_does_not_keep_the_sweep_from_the_others(feed, monkeypatch):
    feed.add("a", "x")
    Message.objects.update(due_at=None)
    monkeypatch.setattr(statements, "EXPIRED_CLAIMS", None)
    sweep()
    work()
    assert feed.applied == ["x"]
    assert not status.is_stale(status.last_sweep())


def test_stranded_subjects_are_found_a_batch_at_a_time(feed, monkeypatch):
    monkeypatch.setattr(statements, "BATCH", 2)
    for subject in "aabbccdde":
        feed.add(subject, subject)
    Message.objects.filter(subject__in="be").update(due_at=None)
    found = [[subject for _, subject in ledger.stranded_subjects()] for _ in range(3)]
    assert found == [["b"], [], ["e"]]
