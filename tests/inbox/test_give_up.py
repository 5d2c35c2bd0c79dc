import json

import pytest
from django.core.management import CommandError

from inbox import ledger, worker
from inbox.errors import Outage
from inbox.models import AuditEntry, Message
from inbox.topics import TOPICS
from simulator.faults import Fault
from survey.models import Notice
from survey.notices import progress
from tests.support.driving import (
    PATIENT,
    codes,
    command,
    expire_leases,
    notify,
    row,
    send,
    work,
    work_to_the_end,
)


def give_up(*ids):
    return command("inbox_give_up", *ids, "--reason", "It is stuck")


@pytest.fixture
def poisoned(simulator, configure):
    """A result that always gets HTTP 500, with another behind it."""
    configure(HTTP_TRIES=1)
    simulator.faults["results"] = Fault("fail", only="REGISTERED")
    send()
    send(msgType="CANCEL")
    work_to_the_end()
    return Message.objects.current().get().id


def test_giving_up_on_a_poisoned_result_lets_the_later_ones_go(poisoned, hospital):
    assert codes(hospital) == []
    assert "The hospital does not get a result unless you requeue it" in give_up(poisoned)
    work()
    assert codes(hospital) == ["CANCELLED"]
    assert (row(poisoned).status, row(poisoned).cause) == ("DEAD", "An operator gave up on it")
    assert [each.outcome for each in row(poisoned).history.all()] == ["OUTAGE", "GIVEN_UP"]
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.detail, entry.note) == (
        "give up",
        f"1 row: #{poisoned}",
        "It is stuck",
    )


@pytest.mark.parametrize(
    "blocked", [("inbox_status", "--check-drained"), ("erase_patient", PATIENT)]
)
def test_giving_up_frees_what_an_open_row_blocks(poisoned, blocked):
    with pytest.raises(CommandError, match="open"):
        command(*blocked)
    give_up(poisoned)
    work()
    assert command(*blocked)


def test_the_hospital_hears_of_a_message_that_was_given_up(hospital):
    give_up(send())
    work()
    [result] = hospital.results
    assert (result["resultCd"], result["reason"]) == (
        "FAILED",
        "An operator gave up on the message.",
    )


def test_a_notice_in_doubt_is_not_reported_as_certainly_unsent(simulator):
    simulator.faults["alimtalk"] = Fault("lose-answer")
    send()
    notify()
    give_up(Message.objects.open().get().id)
    work()
    assert "may have reached the patient" in simulator.hospital.results[-1]["reason"]
    assert progress.describe(Notice.objects.get()).state == "UNCONFIRMED"


def test_a_held_row_is_given_up_without_touching_the_others(feed):
    _, held, _ = (feed.add("a", name) for name in "123")
    give_up(held)
    work()
    assert feed.applied == ["1", "3"]


@pytest.mark.parametrize(
    ("error", "status", "applied"),
    [(None, "COMPLETED", ["x", "next"]), (Outage("Away"), "DEAD", ["next"])],
)
def test_a_row_in_hand_ends_with_its_attempt_and_none_overtakes_it(feed, error, status, applied):
    message = feed.add("a", "x")
    feed.add("a", "next")
    in_hand = ledger.claim("toy")
    assert f"DEAD once that attempt has failed: 1 row: #{message}" in give_up(message)
    assert ledger.claim("toy") is None
    feed.errors |= {"x": error} if error else {}
    worker.attempt(in_hand)
    work()
    assert (row(message).status, feed.applied) == (status, applied)


def test_an_expired_claim_is_given_up_at_once_and_its_worker_commits_nothing(feed):
    message = feed.add("a", "x")
    stale = ledger.claim("toy")
    expire_leases()
    give_up(message)
    worker.attempt(stale)
    assert (row(message).status, feed.applied) == ("DEAD", [])


def test_a_requeue_forgets_that_the_row_was_given_up(feed):
    feed.errors["x"] = Outage("Away")
    message = feed.add("a", "x")
    give_up(message)
    command("inbox_requeue", message)
    work()
    assert row(message).status == "RECEIVED"


def test_a_row_of_an_unknown_topic_is_counted_shown_and_given_up(feed, monkeypatch, viewer):
    message = feed.add("a", "x")
    monkeypatch.delitem(TOPICS, "toy")
    assert json.loads(command("inbox_status", "--json"))["oldest_open"] == {"toy": message}
    assert "Unknown topic toy" in viewer.get("/admin/").text
    assert "no app handles its topic" in viewer.get("/admin/inbox/inboxmessage/?topic=toy").text
    give_up(message)
    assert json.loads(command("inbox_status", "--json", "--check-drained"))["inbox"]["DEAD"] == 1


@pytest.mark.parametrize("arguments", ["{id} 0 --reason r", "{id} --reason=", "{id}"])
def test_an_unclear_command_ends_nothing(feed, arguments):
    message = feed.add("a", "x")
    with pytest.raises(CommandError):
        command("inbox_give_up", *arguments.format(id=message).split())
    assert row(message).status == "RECEIVED"


def test_a_dry_run_ends_nothing(feed):
    message = feed.add("a", "x")
    assert f"Would give up on 1 row: #{message}" in give_up(message, "--dry-run")
    assert (row(message).status, AuditEntry.objects.count()) == ("RECEIVED", 0)
