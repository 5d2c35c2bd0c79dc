from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from survey.models import Form, TimePoint
from survey.plans import calendar, spans

SEOUL, BERLIN = ZoneInfo("Asia/Seoul"), ZoneInfo("Europe/Berlin")
FORTNIGHT = timedelta(days=14)


def slots(event, zone=SEOUL, valid_for=FORTNIGHT, **point):
    with timezone.override(zone):
        event_at = datetime.fromisoformat(event).replace(tzinfo=zone)
        found = calendar.slots_of([TimePoint(name="t", form=Form(), **point)], event_at, valid_for)
        return [(each.name, local(each.due_at), local(each.ends_at)) for each in found]


def local(moment):
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("event", "after", "due"),
    [
        ("2027-03-01 09:00", "-2d", "2027-02-27 09:00"),
        ("2027-03-01 09:00", "6w", "2027-04-12 09:00"),
        ("2027-01-31 09:00", "1m", "2027-02-28 09:00"),
        ("2027-11-30 00:30", "3m", "2028-02-29 00:30"),
        ("2028-02-29 09:00", "1y", "2029-02-28 09:00"),
    ],
)
def test_months_are_calendar_months_in_local_time(event, after, due):
    assert slots(event, after=after)[0][1] == due


def test_the_hour_stays_across_a_change_of_the_clock():
    assert slots("2027-03-20 09:00", BERLIN, after="1w", valid_days=3) == [
        ("t", "2027-03-27 09:00", "2027-03-30 09:00")
    ]


def test_monthly_repeats_return_to_the_31st_and_include_their_end():
    found = slots("2027-01-31 09:00", after="0d", every="1m", until="2m")
    assert [each[:2] for each in found] == [
        ("t@0m", "2027-01-31 09:00"),
        ("t@1m", "2027-02-28 09:00"),
        ("t@2m", "2027-03-31 09:00"),
    ]


@pytest.mark.parametrize(("days", "end"), [(None, "2027-03-08 09:00"), (10, "2027-03-11 09:00")])
def test_a_repeat_without_a_window_of_its_own_ends_when_the_next_is_due(days, end):
    assert (
        slots("2027-03-01 09:00", after="0d", every="1w", until="1w", valid_days=days)[0][2] == end
    )


@pytest.mark.parametrize(
    ("point", "names"),
    [
        ({"after": "-1w", "every": "1w", "until": "1w"}, ["t@-1w", "t@0w", "t@1w"]),
        ({"after": "6d", "every": "1d", "until": "8d"}, ["t@6d", "t@7d", "t@8d"]),
        ({"after": "2w", "every": "1m", "until": "2m"}, ["t@0m2w", "t@1m2w"]),
    ],
)
def test_a_repeat_is_named_by_its_span_from_the_event(point, names):
    assert [each[0] for each in slots("2027-03-01 09:00", **point)] == names


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("6W", "6w"),
        (" 6 weeks ", "6w"),
        ("+3 Months", "3m"),
        ("\u22122d", "-2d"),
        ("6주", "6w"),
        ("3개월", "3m"),
        ("\uff11y", "1y"),
        ("0", "0d"),
    ],
)
def test_a_span_is_read_as_people_write_it(typed, tidy):
    assert spans.tidy(typed) == tidy


@pytest.mark.parametrize("typed", ["6", "w", "1.5w", "6h", "6w2d", "3월", "31y", "9999999d"])
def test_a_span_that_could_be_meant_otherwise_is_refused(typed):
    with pytest.raises(spans.UnreadableSpan):
        spans.tidy(typed)


def test_a_repeat_has_its_first_time_even_if_short_months_end_it_sooner():
    assert len(slots("2027-02-01 09:00", after="90d", every="1w", until="3m")) == 1
