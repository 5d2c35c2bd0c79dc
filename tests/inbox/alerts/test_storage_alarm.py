"""The alert that needs no database. The drill fills a real disk."""

import os
from types import SimpleNamespace

import pytest
from django.db import OperationalError

from config.home import Home
from inbox import storage
from inbox.alerts import sources, storage_alarm
from inbox.storage import Storage
from simulator.faults import Fault
from tests.support.follow_ups import add_pager

FULL, RECOVERED = "The disk is full", "Recovered: The disk is full"


@pytest.fixture
def alarms(simulator, monkeypatch, settings, tmp_path):
    """Those of a worker and of a web, on one machine."""
    settings.HOME = Home(tmp_path)
    monkeypatch.setattr(storage_alarm, "SHARED_MEMORY", tmp_path)
    add_pager(simulator, "ward", "--group", "ONC")
    monkeypatch.setattr(storage_alarm, "time", SimpleNamespace(monotonic=lambda: 0))
    return [storage_alarm.StorageAlarm() for _ in range(2)]


@pytest.fixture
def look(alarms, simulator, monkeypatch):
    """At a database that is in the given state, that many seconds after the last look."""

    def at(state, seconds):
        now = storage_alarm.time.monotonic() + seconds
        storage_alarm.time.monotonic = lambda: now
        monkeypatch.setattr(storage, "state", lambda: state)
        for alarm in alarms:
            alarm.look()
            for call in alarm._broadcast._calls.values() if alarm._broadcast else []:
                call.wait()
        return [alert["message"].splitlines()[0] for alert in simulator.alerts]

    return at


def kill(alarms):
    """The kernel closes a dead process's sockets, and the supervisor starts another."""
    for alarm in alarms:
        if alarm._lock:
            alarm._lock.close()
    alarms[:] = [storage_alarm.StorageAlarm() for _ in alarms]


def test_a_full_disk_is_alerted_once_at_once_and_so_is_its_end(look):
    assert look(Storage.FULL, 2) == look(Storage.FULL, 600) == [FULL]
    assert look(Storage.OK, 2) == look(Storage.FULL, 2) == [FULL]
    assert look(Storage.OK, 6) == [FULL, RECOVERED]


def test_a_database_that_is_away_is_alerted_after_a_minute(look):
    assert look(Storage.AWAY, 58) == []
    assert look(Storage.AWAY, 2) == ["The database takes no writes"]


def test_the_alarm_is_tried_until_the_channel_takes_it(look, simulator):
    simulator.faults["alerts"] = Fault("fail", times=1)
    assert look(Storage.FULL, 2) == []
    assert look(Storage.FULL, 2) == look(Storage.FULL, 2) == [FULL]


def test_a_channel_that_keeps_failing_is_tried_ever_more_rarely(look, simulator):
    simulator.faults["alerts"] = Fault("fail")
    for _ in range(64):
        look(Storage.FULL, 2)
    assert simulator.requests["alerts"] == 7


def test_the_web_speaks_if_the_worker_is_frozen(look, alarms):
    del alarms[0]
    assert look(Storage.FULL, 2) == [FULL]


def test_an_alarm_that_starts_without_the_database_tells_the_settings_channels(
    look, alarms, pager, monkeypatch
):
    def away():
        raise OperationalError

    monkeypatch.setattr(sources, "all_channels", away)
    alarms[:] = [storage_alarm.StorageAlarm()]
    assert (look(Storage.FULL, 2), pager[0]["pager"]) == ([FULL], "")


def test_the_troubles_end_is_announced_once_though_all_who_saw_it_have_died(look, alarms):
    look(Storage.FULL, 2)
    kill(alarms)
    assert look(Storage.OK, 6) == look(Storage.OK, 2) == [FULL, RECOVERED]
    kill(alarms)
    assert look(Storage.OK, 600) == [FULL, RECOVERED]


def test_an_end_that_no_channel_has_taken_outlives_its_announcer(look, alarms, simulator):
    look(Storage.FULL, 2)
    simulator.faults["alerts"] = Fault("fail", times=2)
    assert look(Storage.OK, 6) == look(Storage.OK, 2) == [FULL]
    kill(alarms)
    assert look(Storage.OK, 6) == [FULL, RECOVERED]


def test_a_trouble_that_no_channel_has_heard_of_outlives_its_announcer(look, alarms, simulator):
    simulator.faults["alerts"] = Fault("fail", times=1)
    assert look(Storage.FULL, 2) == []
    kill(alarms)
    assert look(Storage.FULL, 2) == [FULL]


@pytest.mark.parametrize("calm_looks", [1, 2])
def test_a_trouble_that_returns_is_announced_again(look, calm_looks):
    for _ in range(2):
        look(Storage.FULL, 2)
        for _ in range(calm_looks):
            heard = look(Storage.OK, 6)
    assert heard == [FULL, RECOVERED] * 2


def test_the_alarm_works_without_shared_memory(look, monkeypatch, tmp_path):
    monkeypatch.setattr(storage_alarm, "SHARED_MEMORY", tmp_path / "absent")
    look(Storage.FULL, 2)
    assert look(Storage.OK, 6) == look(Storage.OK, 2) == [FULL, RECOVERED]


def test_another_users_note_announces_nothing(look, monkeypatch):
    storage_alarm._note(Storage.FULL)
    monkeypatch.setattr(storage_alarm, "os", SimpleNamespace(geteuid=lambda: os.geteuid() + 1))
    assert look(Storage.OK, 6) == []


def test_the_end_names_each_trouble_that_was_announced(look, alarms):
    look(Storage.FULL, 2)
    kill(alarms)
    look(Storage.AWAY, 60)
    assert look(Storage.OK, 6)[2:] == [f"Recovered: The database takes no writes; {FULL}"]
