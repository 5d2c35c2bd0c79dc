from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from inbox import ledger, requeue, worker
from inbox.errors import BusinessError
from inbox.models import AuditEntry, Message, Pace
from tests.support.driving import age, command, skip_waits, work, work_to_the_end


@pytest.fixture
def kill(feed, configure):
    configure(INBOX_MAX_ATTEMPTS=1)

    def add_dead(subject, payload):
        feed.errors[payload] = BusinessError("Not yet")
        message = feed.add(subject, payload)
        work_to_the_end()
        feed.errors.clear()
        return message

    return add_dead


def test_a_send_does_not_come_back_without_its_cancel(feed, kill):
    earlier, send, _ = kill("a", "earlier"), kill("a", "send"), kill("a", "cancel")
    command("inbox_requeue", send)
    assert set(Message.objects.open().values_list("attempts", flat=True)) == {0}
    work()
    assert feed.applied == ["send", "cancel"]
    assert Message.objects.dead().get().id == earlier
    assert AuditEntry.objects.get().action == "requeue"


def test_a_requeued_send_goes_before_its_waiting_submit(feed, kill):
    send = kill("a", "send")
    feed.add("a", "submit")
    command("inbox_requeue", send)
    work()
    assert feed.applied == ["send", "submit"]


def test_a_later_row_that_was_in_hand_steps_back_when_it_fails(feed, kill, configure):
    send = kill("a", "send")
    configure(INBOX_MAX_ATTEMPTS=5)
    feed.add("a", "submit")
    in_hand = ledger.claim("toy")
    command("inbox_requeue", send)
    assert ledger.claim("toy") is None
    feed.errors["submit"] = BusinessError("Unknown survey")
    worker.attempt(in_hand)
    feed.errors.clear()
    work()
    assert feed.applied == ["send", "submit"]


def test_a_superseded_row_comes_back_only_when_asked_for(feed, kill):
    send = kill("a", "send")
    feed.add("a", "cancel")
    work()
    assert f"superseded (see --include-superseded): 1 row: #{send}" in command(
        "inbox_requeue", "--all-dead"
    )
    assert not Message.objects.open().exists()
    command("inbox_requeue", send, "--include-superseded")
    work()
    assert feed.applied == ["cancel", "send"]


def test_a_dry_run_changes_nothing(kill):
    message = kill("a", "x")
    assert f"Would requeue 1 row: #{message}" in command("inbox_requeue", message, "--dry-run")
    assert Message.objects.get().status == "DEAD"


def test_a_dismissed_row_is_neither_counted_nor_requeued(kill):
    message = kill("a", "x")
    assert ledger.dismiss("a", message, "Sent in error", timezone.now())
    assert '"DEAD": 0' in command("inbox_status", "--json").partition("outbox")[0]
    assert "no rows" in command("inbox_requeue", "--all-dead")
    with pytest.raises(CommandError, match=f"#{message}"):
        command("inbox_requeue", message)


def test_a_paced_requeue_spreads_the_subjects_in_order(kill):
    for subject in "abc":
        kill(subject, subject)
    command("inbox_requeue", "--all-dead", "--per-minute", 2)
    first, *later = Message.objects.order_by("id").values_list("due_at", flat=True)
    assert [round((due - first).total_seconds() / 30) for due in later] == [1, 2]


def test_a_send_whose_cancel_was_dismissed_is_superseded(kill):
    kill("a", "send")
    ledger.dismiss("a", kill("a", "cancel"), "Noise", timezone.now())
    assert "Left out as superseded" in command("inbox_requeue", "--all-dead")
    assert not Message.objects.open().exists()


def test_an_interrupted_requeue_is_audited_as_far_as_it_got(kill, monkeypatch):
    first, _ = kill("a", "1"), kill("b", "2")
    revive = ledger.revive

    def interrupted_at_b(topic, subject, *rest):
        if subject == "b":
            raise KeyboardInterrupt
        revive(topic, subject, *rest)

    monkeypatch.setattr(ledger, "revive", interrupted_at_b)
    with pytest.raises(KeyboardInterrupt):
        command("inbox_requeue", "--all-dead")
    assert AuditEntry.objects.get().detail == f"1 row: #{first}"


@pytest.mark.parametrize("arguments", ["", "{id} --all-dead", "--all-dead --per-minute 0"])
def test_an_unclear_command_requeues_nothing(kill, arguments):
    message = kill("a", "x")
    with pytest.raises(CommandError):
        command("inbox_requeue", *arguments.format(id=message).split())
    assert Message.objects.get().status == "DEAD"


def test_the_pace_holds_when_a_pause_has_left_all_rows_due(feed, kill, configure):
    configure(INBOX_SWEEP_SECONDS=3600)
    for n in range(10):
        kill(str(n), str(n))
    command("inbox_requeue", "--all-dead", "--per-minute", 1)
    Message.objects.update(pace=timedelta(hours=1))  # so that the test's own speed cannot matter
    skip_waits()
    work()
    assert len(feed.applied) == 2  # one, and one sweep's worth
    turns = list(Message.objects.open().order_by("due_at").values_list("due_at", flat=True))
    hours = [round((turn - timezone.now()).total_seconds() / 3600) for turn in turns]
    assert hours == list(range(2, 10))

    age(Pace.objects.all(), "free_at", "booked_until", hours=2)
    age(Message.objects.open(), "due_at", hours=2, seconds=60)
    work()
    assert len(feed.applied) == 3


def test_a_paced_requeue_does_not_hold_back_new_messages(feed, kill):
    for subject in "abc":
        kill(subject, subject)
    command("inbox_requeue", "--all-dead", "--per-minute", 1)
    feed.add("d", "new")
    work()
    assert feed.applied[:2] == ["a", "new"]


def test_a_subject_in_which_a_row_died_since_it_was_seen_is_left_alone(kill):
    send, seen_at = kill("a", "send"), timezone.now()
    kill("a", "cancel")
    assert list(requeue.requeue(Message.objects.filter(id=send), dead_by=seen_at)) == []


def test_the_turns_of_an_abandoned_requeue_do_not_hold_up_the_next(feed, kill):
    next_week = timezone.now() + timedelta(days=7)
    Pace.objects.create(topic="toy", free_at=next_week, booked_until=next_week)
    command("inbox_requeue", kill("a", "x"), "--per-minute", 600)
    work()
    assert feed.applied == ["x"]
