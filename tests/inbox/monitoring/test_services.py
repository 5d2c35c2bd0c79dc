"""What the dashboard and /health say of a service is what its calls have shown."""

import pytest

from inbox.models import Breaker, Message
from inbox.monitoring import alert_conditions
from inbox.sweep import sweep
from simulator.faults import Fault
from tests.support.driving import (
    age,
    command,
    end_open_periods,
    send,
    skip_waits,
    work,
    work_to_the_end,
)


@pytest.fixture
def lookups(simulator, viewer, configure):
    configure(HTTP_TRIES=1, BREAKER_SLOW_SECONDS=600)

    def as_shown():
        sweep()
        [line] = (
            each for each in viewer.get("/admin/").context["services"] if "look" in each.label
        )
        health = viewer.get("/health")
        assert health.json()["services"]["lookups"] == line.condition.lower()
        return line.condition, line.words, health.status_code

    return as_shown


def open_the_breaker(simulator):
    simulator.faults["lookups"] = Fault("fail")
    for n in range(11):
        send(srvyDrawupNo=f"S-{n}", srvyNo=f"SV{n}")
    work()


def test_a_service_that_was_never_called_is_not_said_to_be_ok(lookups):
    assert lookups() == ("UNKNOWN", "No call is on record.", 200)


def test_ok_says_how_old_it_is(lookups):
    send()
    work()
    assert lookups() == ("OK", "It answered in the last two minutes.", 200)
    age(Breaker.objects.all(), "answered_at", hours=3)
    assert lookups()[:2] == ("OK", "It answered about 3 h ago.")
    send(srvyDrawupNo="S-2", srvyNo="SV2")
    work()
    assert "in the last two minutes" in lookups()[1]


def test_slow_is_shown_as_slow_and_is_no_trouble(lookups, simulator, configure):
    configure(BREAKER_SLOW_SECONDS=0.01)
    simulator.faults["lookups"] = Fault("slow", seconds=0.02)
    send()
    work()
    condition, words, status = lookups()
    assert (condition, status) == ("SLOW", 200)
    assert "2 of its last 2 calls took over 0.01 s" in words


def test_one_failed_call_shows_at_once_and_one_answer_ends_that(lookups, simulator):
    simulator.faults["lookups"] = Fault("fail", times=1)
    send()
    work()
    condition, words, _ = lookups()
    assert condition == "FAILING"
    assert "It answered HTTP 500." in words
    skip_waits()
    work()
    assert lookups()[0] == "OK"


def test_a_service_is_away_for_as_long_as_work_waits_for_it(lookups, simulator):
    open_the_breaker(simulator)
    age(Breaker.objects.all(), "failed_at", hours=3)
    condition, _, status = lookups()
    assert (condition, status) == ("AWAY", 503)


def test_one_row_that_always_fails_does_not_make_a_service_that_answers_others_away(
    lookups, simulator
):
    simulator.faults["lookups"] = Fault("fail", only="POISON")
    send(srvyNo="POISON")
    work()
    send(srvyDrawupNo="S-2")
    work_to_the_end()
    work_to_the_end()
    assert Breaker.objects.get(service="lookups").opened_at
    condition, words, status = lookups()
    assert (condition, status) == ("FAILING", 200)
    assert "the fault may lie with the rows that wait" in words
    assert alert_conditions.find_present(set()) == []

    send(srvyDrawupNo="S-3", srvyNo="PARKED")
    work()
    assert (lookups()[0], alert_conditions.find_present(set())) == ("FAILING", [])
    command("inbox_give_up", *Message.objects.open().values_list("id", flat=True), "--reason", "No")
    assert (lookups()[0], "waited" in lookups()[1]) == ("FAILING", False)
    assert "breaker:lookups" not in [each.key for each in alert_conditions.find_present(set())]


def test_once_nothing_needs_it_its_last_failure_is_told_with_its_age(lookups, simulator):
    open_the_breaker(simulator)
    command("inbox_give_up", *Message.objects.values_list("id", flat=True), "--reason", "Old")
    age(Breaker.objects.all(), "failed_at", hours=3)
    end_open_periods()
    assert lookups() == (
        "UNKNOWN",
        "Its last call failed, 3 h ago. It answered HTTP 500. Nothing has needed it since.",
        200,
    )
    assert "breaker:lookups" in [
        each.key for each in alert_conditions.find_present({"breaker:lookups"})
    ]
