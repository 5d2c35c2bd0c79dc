from datetime import datetime, timedelta

import pytest

from legacy_adapter.formats.send_time import parse_send_time


@pytest.mark.parametrize(
    "text",
    [
        "20270105093000",
        "202701050930",
        "20270105113000.0+1100",
        "202701050030Z",
        "2027-01-05 09:30",
        "2027/01/05 09:30:00",
        "2027.1.5 9:30",
        "2027. 1. 5. 09:30",
        "20270105 0930",
        "2027-01-05T09:30:00.000+09:00",
        "2027-01-05t00:30z",
    ],
)
def test_send_times_are_read_as_they_are_written(text):
    assert parse_send_time(text) == datetime.fromisoformat("2027-01-05T09:30+09:00")


@pytest.mark.parametrize("text", ["20270105", "2027-01-05", "2027.01.05"])
def test_a_date_alone_is_local_midnight(text):
    assert parse_send_time(text) == datetime.fromisoformat("2027-01-05T00:00+09:00")


@pytest.mark.parametrize(
    "text", ["0" * 14, "01/05/2027", "20271305", "20270105109", "20270105109+0900", "soon"]
)
def test_an_ambiguous_or_impossible_time_is_unreadable(text):
    assert parse_send_time(text) is None


def test_a_time_that_stands_for_never_can_still_expire():
    assert (parse_send_time("99991231235959") + timedelta(days=36500)).year > 9000
