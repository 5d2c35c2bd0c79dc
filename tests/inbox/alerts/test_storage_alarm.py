"""The alert that needs no database. The drill fills a real disk."""

import pytest

from inbox import storage
from inbox.alerts import storage_alarm
from inbox.storage import Storage
from simulator.faults import Fault
from testbed.waiting import eventually
from tests.support.follow_ups import add_pager


@pytest.fixture
def look(simulator, monkeypatch):
    """At a database that is in the given state, that many seconds after the last look."""
    add_pager(simulator, "ward", "--group", "ONC")
    clock = [0]
    monkeypatch.setattr(storage_alarm, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    alarm = storage_alarm.StorageAlarm()

    def at(state, seconds):
        clock[0] += seconds
        monkeypatch.setattr(storage, "state", lambda: state)
        alarm.look()
        eventually(lambda: all(call.outcome for _, call in alarm._unsent.values()), "the calls")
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
