from datetime import datetime, time

import pytest

from config.environment import DailyHours, Environment


def test_a_blank_hides_no_stored_key_but_does_end_quiet_hours(tmp_path, monkeypatch):
    (tmp_path / "secrets.env").write_text("SECRET_KEY=kept${x}\nQUIET_HOURS=22:00-7:00")
    monkeypatch.setenv("SECRET_KEY", "")
    monkeypatch.setenv("QUIET_HOURS", "")
    loaded = Environment.load(tmp_path / "secrets.env")
    assert (loaded.SECRET_KEY, loaded.QUIET_HOURS) == ("kept${x}", None)


@pytest.mark.parametrize(
    ("clock", "quiet"), [("20:59", False), ("21:00", True), ("03:00", True), ("08:00", False)]
)
def test_quiet_hours_run_over_midnight(clock, quiet):
    moment = datetime.fromisoformat(f"2027-01-05T{clock}")
    assert DailyHours(time(21), time(8)).include(moment) == quiet


@pytest.mark.parametrize(
    ("given", "is_delicate", "limit"),
    [
        ({}, False, 16),
        ({"RESULT_SLOTS": 2}, False, 16),
        ({"RESULT_SLOTS": 20}, False, 20),
        ({"RESULT_SLOTS": 3}, True, 3),
        ({"RESULT_SLOTS": 20, "RESULT_CALLS": 8}, False, 8),
        ({"RESULT_CALLS": 8}, True, 8),
    ],
)
def test_only_a_delicate_service_gets_fewer_calls_than_the_default(given, is_delicate, limit):
    assert Environment(**given).limit_on_calls("RESULT_CALLS", "RESULT_SLOTS", is_delicate) == limit
