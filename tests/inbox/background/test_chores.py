from datetime import time

import pytest

from inbox.background import chores, global_lock, heartbeats
from inbox.background.chores import Chore
from inbox.crypto.cipher import MissingKey
from inbox.models import Heartbeat
from standalone import beat_schedule
from survey.models import Notice
from survey.notices import scheduling
from tests.support.driving import NAME, age, send, work
from tests.support.racing import on_another_connection

pytestmark = pytest.mark.django_db


def fail():
    raise ValueError(NAME)


def test_every_chore_leaves_a_heartbeat():
    for chore in chores.list_registered():
        chore.run()
    beating = Heartbeat.objects.filter(problem="").exclude(at=None).values_list("chore", flat=True)
    assert {chore.name for chore in chores.list_registered()} < set(beating)


def test_a_round_that_fails_leaves_its_kind_of_error_and_no_beat():
    with pytest.raises(ValueError, match=NAME):
        Chore("odd", fail, label="Odd").run()
    assert Heartbeat.objects.values_list("at", "problem").get() == (None, "Unexpected ValueError")


def test_a_round_words_a_known_error_as_a_message_would():
    def lack_a_key():
        raise MissingKey

    Chore("odd", lambda: heartbeats.run_isolated(lack_a_key), label="Odd").run()
    assert Heartbeat.objects.get().problem == "An encryption key is missing"


def test_a_round_that_only_survived_a_step_is_no_good_one():
    Chore("odd", lambda: heartbeats.run_isolated(fail), label="Odd").run()
    assert Heartbeat.objects.values_list("at", "problem").get() == (None, "Unexpected ValueError")
    Chore("odd", list, label="Odd").run()
    assert Heartbeat.objects.exclude(at=None).get().problem == ""


def test_a_chore_that_never_runs_shows_on_the_dashboard_and_in_health(viewer):
    beat_schedule.write()
    age(Heartbeat.objects.all(), "expected_since", hours=1)
    for chore in chores.list_registered():
        if chore.name != "survey.queue_notices":
            chore.run()
    assert viewer.get("/admin/").text.count("is late or failing") == 1
    assert "Queueing notices is late or failing" in viewer.get("/admin/").text
    health = viewer.get("/health")
    assert (health.status_code, health.json()["chores"]) == (503, "late or failing")


@pytest.mark.django_db(transaction=True)
def test_a_daily_chore_that_is_running_is_not_started_again():
    started = []
    daily = Chore("daily", lambda: started.append(True), label="Daily", daily_at=time(3))
    with global_lock.try_to_hold("daily"):
        on_another_connection(daily.run).result()
    assert started == []
    daily.run()
    assert started == [True]


def test_a_flood_of_due_notices_is_queued_in_rounds(simulator, configure, monkeypatch):
    for n in range(5):
        send(srvyDrawupNo=f"S-{n}")
    work()
    configure(INBOX_SWEEP_SECONDS=0)
    monkeypatch.setattr(chores, "FEWEST_PER_ROUND", 2)
    queued = []
    for _ in range(3):
        scheduling.queue_due_notices()
        queued.append(Notice.objects.count())
    assert queued == [2, 4, 5]
