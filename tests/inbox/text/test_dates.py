from datetime import date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inbox.text import dates
from inbox.text.dates import UnreadableDate, read_day, read_time

AFTERNOON = [
    "20270315143000",
    "20270315143000000",
    "202703151430",
    "20270315163000.0+1100",
    "202703150530Z",
    "20270315 1430",
    "20270315_143000",
    "20270315-143000",
    "20270315T143000+09",
    "2027-03-15 14:30",
    "2027/03/15 14:30:00",
    "2027.3.15 14:30",
    "2027. 3. 15. 14:30",
    "2027-03-15T14:30:00.000+09:00",
    "2027-03-15T14:30:00,0+09:00[Asia/Seoul]",
    "2027-03-15t05:30z",
    "2027-03-15 00:30:00 -0500",
    "2027-03-15-14.30.00.000000",
    "2027-03-15 14:30 KST",
    "2027-03-15 05:30:00 UTC",
    "2027-W11-1T14:30",
    "2027-03-15 오후 2:30:00",
    "2027-03-15 2:30:00 오후",
    "2027-03-15 오후 14:30",
    "2027. 3. 15. 오후 2:30",
    "2027-03-15(월) 14:30",
    "2027년 3월 15일 14시 30분",
    "2027년03월15일14시30분00초",
    "27년 3월 15일 오후 2시 반",
    "2027년 3월 15일 월요일 오후 2:30:00",
    "2027年3月15日 14時30分",
    "2027-03-15 2:30 PM",
    "2027-03-15 PM 02:30",
    "2027-03-15 2:30\u202fp.m.",
    "\uff12\uff10\uff12\uff17-03-15\u300014\uff1a30",
    "15 Mar 2027 14:30",
    "15-MAR-2027 02.30.00.000000 PM",
    "15MAR2027:14:30:00",
    "2027-Mar-15 14:30",
    "Mar 15 2027  2:30PM",
    "Monday, March 15th, 2027 at 2:30 pm",
    "Mon, 15 Mar 2027 05:30:00 GMT",
    "Mon Mar 15 14:30:00 KST 2027",
    "Mon Mar 15 2027 14:30:00 GMT+0900 (한국 표준시)",
    "15/03/2027 14:30",
    "3/15/2027, 2:30:00 PM",
    "15.03.2027 14:30",
]


@pytest.mark.parametrize("text", AFTERNOON)
def test_each_spelling_with_one_meaning_is_read(text):
    assert read_time(text) == datetime.fromisoformat("2027-03-15T14:30+09:00")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("20270301", "2027-03-01T00:00+09:00"),
        ("2027.03.01.", "2027-03-01T00:00+09:00"),
        ("2027년 3월 1일", "2027-03-01T00:00+09:00"),
        ("03/03/2027", "2027-03-03T00:00+09:00"),
        ("2027030109", "2027-03-01T09:00+09:00"),
        ("2027030109-0500", "2027-03-01T09:00-05:00"),
        ("20270301-0500", "2027-03-01T00:00-05:00"),
        ("20270301+0530", "2027-03-01T00:00+05:30"),
        ("2027-03-01+09:00", "2027-03-01T00:00+09:00"),
        ("2027/03/01-09:30", "2027-03-01T09:30+09:00"),
        ("2027-03-01-14:30", "2027-03-01T14:30+09:00"),
        ("2027-03-01 09:00-05:00", "2027-03-01T09:00-05:00"),
        ("2027-03-01T01:00-05:00", "2027-03-01T01:00-05:00"),
        ("2027-03-01 01:00:00-05:00", "2027-03-01T01:00-05:00"),
        ("2027-03-01Z", "2027-03-01T00:00+00:00"),
        ("2027-03-01 9 AM", "2027-03-01T09:00+09:00"),
        ("2027-03-01 오전 12:10", "2027-03-01T00:10+09:00"),
        ("2027-03-01 오후 12:10", "2027-03-01T12:10+09:00"),
        ("2027-03-01 24:00", "2027-03-02T00:00+09:00"),
        ("20270301093000.25", "2027-03-01T09:30:00.250+09:00"),
    ],
)
def test_a_day_an_hour_and_an_offset_are_told_apart(text, meant):
    assert read_time(text) == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    "text", ["", " ", "-", "0", "00000000", "0" * 14, "0000-00-00 00:00:00", "  /  /  ", "null"]
)
def test_a_placeholder_is_no_time(text):
    assert read_time(text) is None


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("03/01/2027 09:00", dates.TWO_ORDERS),
        ("1.3.2027", dates.TWO_ORDERS),
        ("2027-02-30", dates.NO_SUCH_DAY),
        ("20271305", dates.NO_SUCH_DAY),
        ("15032027", dates.NO_SUCH_DAY),
        ("13/14/2027", dates.NO_SUCH_DAY),
        ("2027-03", dates.NO_DAY),
        ("202703", dates.NO_DAY),
        ("2027년 3월", dates.NO_DAY),
        ("March 2027", dates.NO_DAY),
        ("27-03-01", dates.SHORT_YEAR),
        ("15-JAN-30", dates.SHORT_YEAR),
        ("2027-03-01 25:00", dates.NO_SUCH_TIME),
        ("2027-03-01 09:60", dates.NO_SUCH_TIME),
        ("2027-03-01 오전 14:30", dates.NO_SUCH_TIME),
        ("2027-03-01(화)", dates.OTHER_WEEKDAY),
        ("2027-03-01 09:00 CST", dates.UNKNOWN_ZONE),
        ("20270301-1430", dates.UNKNOWN_ZONE),
        ("2027-03-01-09:30", dates.TIME_OR_OFFSET),
        ("2027년 3월 1일 09:00-10:00", dates.TIME_OR_OFFSET),
        ("2027-03 09:00", dates.NOT_A_DATE),
        ("2027-03-01 오후", dates.NOT_A_DATE),
        ("2027-03-01 930", dates.NOT_A_DATE),
        ("2027-03-01 ~ 2027-03-05", dates.NOT_A_DATE),
        ("2027-03-01 09:00-10:00 AM", dates.NOT_A_DATE),
        ("20270105109", dates.NOT_A_DATE),
        ("2027031", dates.NOT_A_DATE),
        ("46447", dates.NOT_A_DATE),
        ("09:30", dates.NOT_A_DATE),
        ("미정", dates.NOT_A_DATE),
    ],
)
def test_any_other_text_is_unreadable_and_the_fault_says_why(text, fault):
    with pytest.raises(UnreadableDate) as raised:
        read_time(text)
    assert raised.value.fault == fault


def test_local_time_is_the_hospitals_own(settings):
    settings.TIME_ZONE = "America/Chicago"
    assert read_time("2027-07-01 09:00") == datetime.fromisoformat("2027-07-01T09:00-05:00")
    assert read_time("2027-01-05 09:00 CST") == datetime.fromisoformat("2027-01-05T09:00-06:00")


def test_a_day_is_the_one_that_is_written():
    assert read_day("2027-03-01T23:30-05:00") == date(2027, 3, 1)
    with pytest.raises(UnreadableDate):
        read_day("")


@settings(derandomize=True, deadline=None)
@given(
    st.datetimes(datetime(1900, 1, 1), datetime(9999, 1, 1)),  # noqa: DTZ001
    st.integers(-12, 14),
    st.sampled_from(
        [
            "%Y%m%d%H%M%S%z",
            "%Y-%m-%dT%H:%M:%S%z",
            "%a, %d %b %Y %H:%M:%S %z",
            "%B %d, %Y %I:%M:%S %p %z",
            "%Y년 %m월 %d일 %H시 %M분 %S초 %z",
        ]
    ),
)
def test_a_moment_that_is_written_out_is_read_back(moment, hours, layout):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(hours=hours)))
    assert read_time(moment.strftime(layout)) == moment
