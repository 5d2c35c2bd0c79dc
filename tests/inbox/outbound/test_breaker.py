from collections import Counter

import pytest

from inbox import ledger
from inbox.ledger import statements
from inbox.models import Attempt, Breaker, Message
from inbox.sweep import sweep
from simulator.faults import Fault
from tests.support.driving import age, codes, end_open_periods, post, send, skip_waits, work


@pytest.fixture(autouse=True)
def _one_try_each(simulator, configure):
    configure(HTTP_TRIES=1)


def send_many(count, survey):
    for n in range(count):
        send(srvyDrawupNo=f"{survey}-{n}", srvyNo=survey.format(n=n))


def state():
    return Breaker.objects.get(service="lookups").state


def pass_one_open_period():
    skip_waits()
    work()
    end_open_periods()
    for _ in range(3):
        sweep()
        work()


def test_the_breaker_opens_at_half_of_twenty_and_waiting_then_costs_nothing(simulator):
    simulator.faults["lookups"] = Fault("fail")
    send_many(20, "SV{n}")
    work()
    assert (state(), simulator.requests["lookups"]) == ("open", 10)
    pass_one_open_period()
    claims, history = set(Message.objects.values_list("claimed_at")), Attempt.objects.count()

    end_open_periods()
    for _ in range(3):
        sweep()
        work()
    assert simulator.requests["lookups"] == 10 + 3 + 3
    assert len(set(Message.objects.values_list("claimed_at")) - claims) == 3
    assert Attempt.objects.count() == history

    simulator.faults["lookups"] = Fault()
    pass_one_open_period()
    assert state() == "closed"
    assert codes(simulator.hospital) == ["REGISTERED"] * 20


def test_failures_that_have_left_the_window_do_not_count(simulator):
    for batch in "abc":
        simulator.faults["lookups"] = Fault("fail", times=9)
        send_many(9 + 10, batch + "{n}")
        work()
    assert state() == "closed"


def test_trial_calls_are_not_retried(simulator, configure):
    simulator.faults["lookups"] = Fault("fail")
    send_many(11, "SV1")
    work()
    configure(HTTP_TRIES=3)
    end_open_periods()
    sweep()
    work()
    assert simulator.requests["lookups"] == 11


def test_a_slow_hospital_gets_all_its_work_at_once(simulator, configure):
    configure(BREAKER_SLOW_SECONDS=0.01, BREAKER_WINDOW=4, LOOKUP_CACHE_SECONDS=0)
    simulator.faults |= dict.fromkeys(["lookups", "results"], Fault("slow", seconds=0.02))
    send_many(8, "SV{n}")
    work()
    assert (state(), codes(simulator.hospital)) == ("closed", ["REGISTERED"] * 8)


def test_a_slow_answer_to_a_trial_closes_it(simulator, configure):
    configure(BREAKER_SLOW_SECONDS=0.01, BREAKER_WINDOW=4)
    simulator.faults["lookups"] = Fault("fail")
    send_many(8, "SV{n}")
    work()
    simulator.faults["lookups"] = Fault("slow", seconds=0.02)
    pass_one_open_period()
    assert (state(), len(simulator.hospital.results)) == ("closed", 8)


def test_parked_rows_resume_in_batches_and_those_that_failed_last(simulator, monkeypatch):
    simulator.faults["lookups"] = Fault("fail")
    send_many(13, "A-BROKEN")
    send_many(3, "HEALTHY")
    work()
    monkeypatch.setattr(statements, "BATCH", 2)
    left = []
    for _ in range(3):
        ledger.unpark("lookups", ["A-BROKEN"])
        left.append(Counter(Message.objects.parked().values_list("parked_target", flat=True)))
    assert left == [{"A-BROKEN": 3, "HEALTHY": 1}, {"A-BROKEN": 2}, {}]


def test_surveys_that_always_fail_keep_healthy_ones_waiting_for_one_period_at_most(simulator):
    simulator.faults["lookups"] = Fault("fail", only="BROKEN")
    for n in range(30):
        send(srvyDrawupNo=f"old-{n}", srvyNo=f"BROKEN{n % 4}")
    for wave in ("first", "second"):
        send_many(8, wave + "{n}")
        work()
        assert state() == "open"
        pass_one_open_period()
        assert (
            sum(each["srvyDrawupNo"].startswith(wave) for each in simulator.hospital.results) == 8
        )


def test_what_needs_no_lookup_flows_while_it_is_open(simulator):
    send()
    work()
    simulator.faults["lookups"] = Fault("fail")
    send_many(10, "SV9")
    send(msgType="CANCEL")
    work()
    assert (state(), codes(simulator.hospital)) == ("open", ["REGISTERED", "CANCELLED"])


def test_the_breaker_closes_without_a_sweep_under_the_rollback_switch(simulator, configure):
    configure(INBOX_ENABLED=False)
    simulator.faults["lookups"] = Fault("fail", times=10)
    assert [post().status_code for _ in range(11)] == [503] * 11
    age(Breaker.objects.all(), "next_trials_at", minutes=1)
    assert (post().status_code, state()) == (200, "closed")
