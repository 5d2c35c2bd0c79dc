"""FHIRPath's dates and times. Each keeps its precision and its offset from UTC."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Self

from inbox.phrases import phrase
from survey.questions.fhirpath.faults import failure

YEAR, MONTH, DAY, HOUR, MINUTE, SECOND = range(1, 7)
PRECISIONS = {
    "year": YEAR,
    "month": MONTH,
    "week": DAY,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": SECOND,
    "millisecond": SECOND,
}
# The standard gives a year 365 days and a month 30, where a date is too coarse to count them.
MILLISECONDS = {
    "year": 365 * 86_400_000,
    "month": 30 * 86_400_000,
    "week": 7 * 86_400_000,
    "day": 86_400_000,
    "hour": 3_600_000,
    "minute": 60_000,
    "second": 1000,
    "millisecond": 1,
}
SMALLEST_UNITS = {YEAR: "year", MONTH: "month", DAY: "day", HOUR: "hour", MINUTE: "minute"}
ANY_DAY = date(2000, 1, 1)  # a time of day is kept on it
SPELLING = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T(\d\d)(?::(\d\d)(?::(\d\d)(?P<fraction>\.\d+)?)?)?"
    r"(?P<offset>Z|[+-]\d\d:\d\d)?)?)?)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Moment:
    kind: str  # Date, DateTime or Time
    start: datetime
    precision: int
    has_fraction: bool = False

    @classmethod
    def read(cls, text: str, kind: str) -> Self | None:
        """Read a Date, DateTime or Time. None if the text spells no value of that kind."""
        found = SPELLING.fullmatch(f"{ANY_DAY}T{text}" if kind == "Time" else text)
        if found is None or (kind == "Date" and found[4]) or (kind == "Time" and found["offset"]):
            return None
        parts = [part for part in found.groups()[:SECOND] if part]
        padded = [*parts, *["01", "01", "00", "00", "00"][len(parts) - 1 :]]
        rest = (found["fraction"] or "") + (found["offset"] or "")
        try:
            start = datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*padded) + rest)
        except ValueError:
            return None
        return cls(kind, start, len(parts), has_fraction=bool(found["fraction"]))

    def __str__(self) -> str:
        whole = self.start.isoformat(timespec="milliseconds")
        local, offset = whole[:23], whole[23:]
        shown = local if self.has_fraction else local[: 1 + 3 * self.precision]
        return shown.partition("T")[2] if self.kind == "Time" else shown + offset

    def as_date(self) -> "Moment":
        """The day where it happened, not in UTC."""
        day = datetime.combine(self.start.date(), time.min)
        return Moment("Date", day, min(self.precision, DAY))

    def as_time(self) -> "Moment":
        return Moment("Time", datetime.combine(ANY_DAY, self.start.time()), self.precision)

    def is_comparable_with(self, other: "Moment") -> bool:
        return (self.kind == "Time") == (other.kind == "Time")

    def compare(self, other: "Moment") -> int | None:
        """Compare, as -1, 0 or 1. None if either moment is too coarse to tell.

        A value without an offset is taken to be in the other's zone.
        """
        start = other.start
        if start.tzinfo and self.start.tzinfo:
            start = start.astimezone(self.start.tzinfo)
        common = min(self.precision, other.precision)
        mine, theirs = _parts(self.start, common), _parts(start, common)
        if mine != theirs:
            return -1 if mine < theirs else 1
        return 0 if self.precision == other.precision else None

    def equals(self, other: "Moment") -> bool | None:
        """None if either moment is too coarse to tell, or if only one time has an offset."""
        have_times = min(self.precision, other.precision) > DAY
        if have_times and bool(self.start.tzinfo) != bool(other.start.tzinfo):
            return None
        order = self.compare(other)
        return None if order is None else order == 0

    def plus(self, count: int, unit: str) -> "Moment":
        """Add a span, cut to this moment's precision: a date plus 30 hours is a day later."""
        if PRECISIONS[unit] > self.precision:
            smallest = SMALLEST_UNITS[self.precision]
            each = 12 if unit == "month" else MILLISECONDS[smallest] / MILLISECONDS[unit]
            count, unit = int(count / each), smallest
        try:
            start = _moved(self.start, count, unit)
        except (OverflowError, ValueError):
            raise failure(phrase("a date is out of range")) from None
        if self.kind == "Time":  # it goes round the clock
            start = datetime.combine(ANY_DAY, start.time())
        return replace(self, start=start, has_fraction=self.has_fraction or bool(start.microsecond))


def _parts(start: datetime, precision: int) -> tuple[object, ...]:
    seconds = (start.second, start.microsecond)
    return (start.year, start.month, start.day, start.hour, start.minute, seconds)[:precision]


def _moved(start: datetime, count: int, unit: str) -> datetime:
    if PRECISIONS[unit] > MONTH:
        return start + timedelta(milliseconds=count * MILLISECONDS[unit])
    months = count * 12 if unit == "year" else count
    year, months_gone = divmod(start.year * 12 + start.month - 1 + months, 12)
    last_day = calendar.monthrange(year, months_gone + 1)[1]
    return start.replace(year=year, month=months_gone + 1, day=min(start.day, last_day))
