"""Reading the text of a send time, whichever route, file or screen it comes from."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum, auto

from inbox.phrases import phrase
from inbox.text import dates

YEARS = range(2000, 2100)
# What databases and spreadsheets hold in a date that nobody has filled in.
EMPTY_DAYS = {
    date(1, 1, 1),
    date(1753, 1, 1),
    date(1899, 12, 30),
    date(1899, 12, 31),
    date(1900, 1, 1),
    date(1970, 1, 1),
}


class Timing(StrEnum):
    GIVEN = auto()
    BLANK = auto()
    NEVER = auto()  # as legacy systems mean by 9999-12-31
    UNREADABLE = auto()


@dataclass(frozen=True)
class SendTime:
    timing: Timing
    moment: datetime | None = None  # if it is GIVEN
    fault: str = ""  # why it is UNREADABLE, as a phrase that follows the field's name


def read(text: str) -> SendTime:
    if text.startswith("9999"):  # 99999999 too, which is in no calendar
        return SendTime(Timing.NEVER)
    try:
        moment = dates.read_time(text)
    except dates.UnreadableDate as error:
        return SendTime(Timing.UNREADABLE, fault=error.fault)
    if moment is None or moment.date() in EMPTY_DAYS:
        return SendTime(Timing.BLANK)
    if _is_last_day_of_a_century(moment):
        return SendTime(Timing.NEVER)
    if moment.year not in YEARS:
        return SendTime(Timing.UNREADABLE, fault=phrase("is not in this century"))
    return SendTime(Timing.GIVEN, moment.astimezone(UTC))


def _is_last_day_of_a_century(moment: datetime) -> bool:
    is_last_day = (moment.year % 100, moment.month, moment.day) == (99, 12, 31)
    return is_last_day and moment.year > YEARS.start
