"""The alert that needs no database. The drill fills a real disk."""

from types import SimpleNamespace

import pytest
from django.db import OperationalError

from config.home import Home
from inbox import storage
from inbox.alerts import sources, storage_alarm
from inbox.storage import Storage
from simulator.faults import Fault
from testbed.waiting import eventually
from tests.support.follow_ups import add_pager


@pytest.fixture
def alarms(simulator, monkeypatch, settings, tmp_path):
    """Those of a worker and of a web, on one machine."""
    settings.HOME = Home(tmp_path)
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
        eventually(lambda: not any(alarm.is_busy for alarm in alarms), "the calls")
        return [alert["message"].splitlines()[0] for alert in simulator.alerts]

    return at


def test_a_full_disk_is_alerted_once_at_once_and_so_is_its_end(look):
    assert look(Storage.FULL, 2) == look(Storage.FULL, 600) == ["The disk is full"]
    assert look(Storage.OK, 2) == look(Storage.FULL, 2) == ["The disk is full"]
    assert look(Storage.OK, 6) == ["The disk is full", "Recovered: The disk is full"]


def test_a_database_that_is_away_is_alerted_after_a_minute(look):
    assert look(Storage.AWAY, 58) == []
    assert look(Storage.AWAY, 2) == ["The database takes no writes"]


def test_it_is_tried_until_the_channel_takes_it(look, simulator):
    simulator.faults["alerts"] = Fault("fail", times=1)
    assert look(Storage.FULL, 2) == []
    assert look(Storage.FULL, 2) == look(Storage.FULL, 2) == ["The disk is full"]


def test_a_channel_that_keeps_failing_is_tried_ever_more_rarely(look, simulator):
    simulator.faults["alerts"] = Fault("fail")
    for _ in range(64):
        look(Storage.FULL, 2)
    assert simulator.requests["alerts"] == 7


def test_the_web_speaks_if_the_worker_is_frozen(look, alarms):
    del alarms[0]
    assert look(Storage.FULL, 2) == ["The disk is full"]


def test_one_that_starts_without_the_database_tells_the_settings_channels(
    look, alarms, pager, monkeypatch
):
    def away():
        raise OperationalError

    monkeypatch.setattr(sources, "all_channels", away)
    alarms[:] = [storage_alarm.StorageAlarm()]
    assert (look(Storage.FULL, 2), pager[0]["pager"]) == (["The disk is full"], "")
