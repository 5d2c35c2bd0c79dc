"""Each side of each race is forced to win, on connections of their own."""

from functools import partial

import pytest

from inbox import ledger, requeue, worker
from inbox.errors import BusinessError
from inbox.models import Message
from inbox.sweep import sweep
from tests.support.driving import expire_leases, work, work_to_the_end
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

pytestmark = pytest.mark.django_db(transaction=True)
claim = partial(ledger.claim, "toy")


@pytest.mark.parametrize("first_commits", [False, True])
def test_of_two_workers_racing_for_a_row_one_wins(feed, first_commits):
    message = feed.add("a", "x")
    with uncommitted(claim) as won:
        lost = None if first_commits else claim()
    assert (won.id, lost or claim()) == (message, None)


@pytest.mark.parametrize("late_worker_ends_first", [False, True])
def test_of_two_claims_on_a_row_only_the_newer_commits(feed, late_worker_ends_first):
    feed.add("a", "x")
    late = claim()
    expire_leases()
    sweep()
    newer = claim()
    for each in (late, newer) if late_worker_ends_first else (newer, late):
        ledger.end(each, each.completed(), partial(feed.applied.append, each.claim_token))
    assert feed.applied == [newer.claim_token]


@pytest.mark.parametrize("error", [None, BusinessError("Late")])
def test_a_worker_past_its_lease_commits_nothing_even_before_the_sweep(feed, error):
    feed.errors = {"x": error} if error else {}
    feed.add("a", "x")
    late = claim()
    expire_leases()
    worker.attempt(late)
    message = Message.objects.get()
    assert (feed.applied, message.status, message.history.count()) == ([], "PROCESSING", 0)


def test_the_sweep_cannot_revive_a_row_that_has_just_completed(feed):
    feed.add("a", "x")
    held = claim()
    with uncommitted(lambda: ledger.end(held, held.completed())):
        freeing = on_another_connection(lambda: ledger.end(held, held.lease_lost()))
        wait_until_blocked()
    assert not freeing.result().recorded
    assert Message.objects.get().status == "COMPLETED"


def test_a_row_added_while_its_predecessor_completes_is_not_stranded(feed):
    feed.add("a", "1")
    held = claim()
    with uncommitted(lambda: ledger.end(held, held.completed())):
        adding = on_another_connection(lambda: feed.add("a", "2"))
        wait_until_blocked()
    assert adding.result() == claim().id


def test_a_row_completing_while_its_successor_is_added_promotes_it(feed):
    feed.add("a", "1")
    held = claim()
    with uncommitted(lambda: feed.add("a", "2")) as second:
        ending = on_another_connection(lambda: ledger.end(held, held.completed()))
        wait_until_blocked()
    assert ending.result().recorded
    assert claim().id == second


def test_two_first_messages_of_a_subject_take_turns(feed):
    with uncommitted(lambda: feed.add("a", "1")):
        adding = on_another_connection(lambda: feed.add("a", "2"))
        wait_until_blocked()
    adding.result()
    assert Message.objects.current().count() == 1
    work()
    assert feed.applied == ["1", "2"]


def test_two_operators_at_once_requeue_once(feed):
    feed.errors["x"] = BusinessError("Not yet")
    message = feed.add("a", "x")
    work_to_the_end()

    def everything():
        return list(requeue.requeue(Message.objects.all()))

    with uncommitted(everything) as first:
        second = on_another_connection(everything)
        wait_until_blocked()
    assert (first, second.result()) == ([message], [])
