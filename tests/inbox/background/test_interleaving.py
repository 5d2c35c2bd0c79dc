"""Several messages in one worker's hands. Its clock stands still unless a test moves it."""

import threading
from dataclasses import replace
from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest
from django.db import transaction

from inbox import worker
from inbox.background import interleaving
from inbox.models import Message
from inbox.topics import TOPICS
from testbed.waiting import DEADLINE_SECONDS, eventually
from tests.support.driving import codes, send, work


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(worker, "time", clock)
    return clock


@pytest.fixture
def toy(feed, monkeypatch):
    """Three in hand. A message's outside call is what `calls` has under its payload."""
    toy = SimpleNamespace(calls={}, in_hand=set(), beside={})

    def handle(envelope):
        name = envelope.payload.decode()
        toy.beside[name] = set(toy.in_hand)
        toy.in_hand.add(name)
        interleaving.wait_in_thread(toy.calls.get(name, lambda: None))
        toy.in_hand.remove(name)
        return feed.handle(envelope)

    monkeypatch.setitem(TOPICS, "toy", replace(TOPICS["toy"], handle=handle, calls=lambda env: 3))
    return toy


def test_as_many_wait_together_as_the_limit_allows_and_no_more(feed, toy):
    three_are_waiting = threading.Barrier(3, timeout=DEADLINE_SECONDS)
    for name in "abcdef":
        feed.add(name, name)
        toy.calls[name] = three_are_waiting.wait
    worker.drain("toy")
    assert sorted(feed.applied) == list("abcdef")
    assert max(map(len, toy.beside.values())) == 2


def test_one_subjects_messages_still_go_one_at_a_time_and_in_order(feed, toy):
    for name in "abcd":
        feed.add("one subject", name)
    worker.drain("toy")
    assert feed.applied == list("abcd")
    assert not any(toy.beside.values())


@pytest.mark.parametrize(("seconds", "done"), [(10, ["first", "next"]), (30, ["first"])])
def test_a_hung_call_leaves_its_slot_open_for_a_fifth_of_a_lease(feed, toy, clock, seconds, done):
    toy.calls["hung"] = lambda: eventually(lambda: feed.applied == done)
    toy.calls["first"] = lambda: setattr(clock, "monotonic", count(seconds, 0.1).__next__)
    for subject, name in [("a", "hung"), ("b", "first"), ("b", "next")]:
        feed.add(subject, name)
    worker.drain("toy")
    assert feed.applied == [*done, "hung"]


def test_a_message_that_has_lost_a_lease_is_never_a_bystander_again(feed, toy):
    for name in "abcd":
        feed.add(name, name)
    Message.objects.filter(subject__in="ab").update(lost_leases=1)
    worker.drain("toy")
    assert sorted(feed.applied) == list("abcd")
    assert not any({"a", "b"} & others for others in toy.beside.values())


def test_nobody_runs_inside_anothers_transaction(db):
    @transaction.atomic
    def job():
        threads.append(interleaving.wait_in_thread(threading.current_thread))

    threads = []
    interleaving.run(partial(next, iter([job]), None), at_once=2)
    assert threads == [threading.main_thread()]


def test_after_an_error_those_in_hand_are_finished_and_no_more_are_taken(db):
    def waiting():
        interleaving.wait_in_thread(partial(failed.wait, DEADLINE_SECONDS))
        done.append("in hand")

    def failing():
        failed.set()
        raise KeyError

    failed, done = threading.Event(), []
    jobs = iter([waiting, failing, lambda: done.append("another")])
    with pytest.raises(KeyError):
        interleaving.run(partial(next, jobs, None), at_once=2)
    assert done == ["in hand"]


def test_results_wait_for_the_hospital_together(hospital, monkeypatch):
    all_are_there, take = threading.Barrier(8, timeout=DEADLINE_SECONDS), hospital.take_result
    monkeypatch.setattr(hospital, "take_result", lambda each: (all_are_there.wait(), take(each))[1])
    for n in range(8):
        send(srvyDrawupNo=f"S-{n}")
    work("registration")
    worker.drain("results")
    assert codes(hospital) == ["REGISTERED"] * 8


def test_two_in_hand_that_miss_the_cache_make_one_lookup(hospital):
    for n in range(2):
        send(srvyDrawupNo=f"S-{n}", srvyNo="SV1")
    worker.drain("registration")
    assert hospital.lookups == {"survey SV1": 1, "consents SV1": 1}
    assert not Message.objects.open().filter(topic="registration").exists()
