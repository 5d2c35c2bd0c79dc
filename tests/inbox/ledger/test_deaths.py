"""No fault of a topic keeps its row from becoming DEAD."""

from dataclasses import replace

import pytest
from django.db import OperationalError, connection

from inbox import ledger, worker
from inbox.errors import BusinessError, Outage
from inbox.models import Message, Pause
from inbox.sweep import sweep
from inbox.topics import TOPICS
from tests.support.driving import command, expire_leases, row, work, work_to_the_end

UNREPORTED = "a fault kept that from being reported"


def raising(*_):
    raise ValueError


def breaking_the_transaction(*_):
    Pause.objects.create(topic="half done")
    connection.cursor().execute("SELECT 1 / 0")


def hook(**hooks):
    TOPICS["toy"] = replace(TOPICS["toy"], **hooks)


def lose_five_leases(message):
    for _ in range(5):
        assert ledger.claim("toy").id == message
        expire_leases()
        sweep()


WAYS = {
    "attempts": lambda message: work_to_the_end(),
    "leases": lose_five_leases,
    "an operator": lambda message: ledger.give_up("toy", "a", [message]),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("on_dead", [raising, breaking_the_transaction])
def test_a_failing_on_dead_is_undone_and_named_and_the_next_row_goes(feed, way, on_dead):
    hook(on_dead=on_dead)
    feed.errors["bad"] = BusinessError("No")
    message = feed.add("a", "bad")
    feed.add("a", "next")
    WAYS[way](message)
    work()
    assert (row(message).status, feed.applied) == ("DEAD", ["next"])
    assert row(message).cause.endswith(UNREPORTED)
    assert not Pause.objects.exists()


def test_a_database_that_is_away_for_on_dead_only_delays_the_death(feed):
    def away(*_):
        raise OperationalError

    hook(on_dead=away)
    message = feed.add("a", "x")
    with pytest.raises(OperationalError):
        ledger.give_up("toy", "a", [message])
    assert (row(message).status, row(message).giving_up) == ("RECEIVED", False)


def test_a_row_whose_reference_cannot_be_opened_can_be_given_up(feed):
    message = feed.add("a", "x")
    connection.cursor().execute("UPDATE inbox_message SET reference = 'garbage'")
    command("inbox_give_up", message, "--reason", "Damaged")
    assert Message.objects.values_list("status", flat=True).get() == "DEAD"


def test_a_claim_of_a_topic_that_is_gone_ends(feed, monkeypatch):
    message = feed.add("a", "x")
    monkeypatch.delitem(TOPICS, "toy")
    lose_five_leases(message)
    assert row(message).status == "DEAD"


def test_a_worker_that_meets_an_unknown_topic_says_so(feed, monkeypatch):
    message = feed.add("a", "x")
    monkeypatch.delitem(TOPICS, "toy")
    worker.attempt(ledger.claim("toy"))
    assert (row(message).status, row(message).cause) == ("FAILED", "No app handles the topic toy")


def test_a_failing_outage_limit_only_costs_the_lease(feed):
    hook(outage_limit=raising)
    feed.errors["x"] = Outage("Away")
    message = feed.add("a", "x")
    for _ in range(5):
        with pytest.raises(ValueError):  # noqa: PT011
            work()
        expire_leases()
        sweep()
    assert row(message).status == "DEAD"


def test_a_failing_on_requeue_does_not_keep_a_row_dead(feed):
    hook(on_requeue=raising)
    message = feed.add("a", "x")
    ledger.give_up("toy", "a", [message])
    command("inbox_requeue", message)
    work()
    assert feed.applied == ["x"]


def test_the_screens_show_a_row_that_its_topic_cannot_describe(feed, viewer):
    hook(describe=raising, identify=raising)
    feed.add("a", "x")
    assert "toy (unreadable)" in viewer.get("/admin/timeline/a/").text
