"""The one reader of dates. It reads a spelling that has only one meaning, and never guesses.

The libraries for this job all guess: they fill in a missing day, or pick an order for 03/01/2027.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from datetime import timezone as fixed_offset
from unicodedata import normalize

from django.utils import timezone

from inbox.phrases import phrase

LONGEST = 100  # characters
SECONDS_SINCE_1970 = "%s"

NOT_A_DATE = phrase("is not a date such as 2027-01-05 09:30")
NO_DAY = phrase("has no day of the month")
SHORT_YEAR = phrase("has no year of four digits")
TWO_ORDERS = phrase("could have its day or its month first")
NO_SUCH_DAY = phrase("names a day that is not in the calendar")
NO_SUCH_TIME = phrase("names a time that is not on the clock")
OTHER_WEEKDAY = phrase("names a weekday that does not fit its date")
TIME_OR_OFFSET = phrase("ends in what could be a time or the offset of a time zone")
UNKNOWN_ZONE = phrase("has a time zone that cannot be read for sure")

MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
WEEKDAYS = "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY"
KOREAN_WEEKDAYS = "월화수목금토일"
# Most names of zones, such as CST and IST, are used in several countries.
OFFSET_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "KST": 9, "JST": 9}

PLACEHOLDER = re.compile(r"""[-0/.:_"' TZ]*|NULL|NONE|NIL|\\N""")
WEEKDAY = re.compile(
    r"\(([월화수목금토일])(?:요일)?\)|([월화수목금토일])요일"
    r"|\(?\b(MON|TUE|WED|THU|FRI|SAT|SUN)(?:S|RS?|(?:S|NES|RS|UR)?DAY)?\b[.,)]*"
)
# Java and C write the year last, after the time: Mar 01 14:30:00 KST 2027.
YEAR_AFTER_TIME = re.compile(r"([A-Z]{3} \d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})")
# HL7 packs the time on to the day, to the hour or finer. Java may add milliseconds.
PACKED = re.compile(r"(\d{8})(\d\d|\d{4}|\d{6}(?:\d{3})?)(?!\d)")
PACKED_NUMBERS = re.compile(r"(?:%[YymdHIMS]){2,}")

_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_MONTH_NAME, _NTH_DAY = r"(?P<month>[A-Z]{3,9})\.?", rf"{_DAY}(?:ST|ND|RD|TH)?"
_GAP = r"(?: ?[-/.] ?| )"
DAYS = [
    re.compile(rf"{spelling}(?!(?<=\d)\d)")  # it does not end within a number
    for spelling in (
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}(?!:)\.?",
        rf"(?P<year>(?:\d\d)?\d\d) ?[년年] ?{_MONTH} ?[월月] ?{_DAY} ?[일日]",
        rf"{_YEAR}{_GAP}?{_MONTH_NAME}{_GAP}?{_NTH_DAY}(?!:)",
        rf"{_NTH_DAY}{_GAP}?{_MONTH_NAME},?{_GAP}?{_YEAR}",
        rf"{_MONTH_NAME}{_GAP}?{_NTH_DAY}(?:, ?|{_GAP}){_YEAR}",
        rf"(?P<first>\d\d?){_GAP}(?P<second>\d\d?){_GAP}{_YEAR}\.?",
        rf"{_YEAR}-?W(?P<week>\d\d)-?(?P<weekday>\d)",
    )
]
MONTH_ALONE = re.compile(r"\d{4}(\d\d| ?[-/.년] ?\d\d?[.월]?|년)?|([A-Z]{3,9}|\d\d?)[-/. ]+\d{4}")
WITH_SHORT_YEAR = re.compile(rf"\d\d?{_GAP}(\d\d?|[A-Z]{{3,9}})({_GAP}\d\d?)?(?!\d)")

_HALF_DAY = r"[AP]\.? ?M\.?|오전|오후|午前|午後"
CLOCKS = [
    re.compile(
        rf"(?:[-_T:]|,? ?(?:AT )?)(?P<before>{_HALF_DAY})? ?{spelling}"
        rf"(?!\d) ?(?P<after>{_HALF_DAY})?"
    )
    for spelling in (
        r"(?P<hour>\d\d?) ?[시時] ?(?:(?P<half>반)|(?P<minute>\d\d?) ?[분分])?"
        r"(?: ?(?P<second>\d\d?) ?[초秒])?",
        r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
        r"(?:[:.](?P<second>\d\d)(?:[.,:](?P<fraction>\d{1,9}))?)?",
        r"(?P<hour>\d\d)(?P<minute>\d\d)(?:(?P<second>\d\d)(?:[.,]?(?P<fraction>\d{1,9}))?)?",
        r"(?P<hour>\d\d?)",
    )
]
OFFSET = re.compile(
    r"(?:UTC|GMT)? ?(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>00|30|45)(?::00)?)?"
    r"(?: ?\(.*\)| ?\[.*\]| [A-Z]{3,5})?"  # the zone's name adds nothing to its offset
)


class UnreadableDate(ValueError):
    """A text is no date. `fault` is a phrase that follows the field's name, and quotes nothing."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.fault = fault


def read_time(text: str) -> datetime | None:
    """The moment that the text names, or None for a blank or a placeholder such as 00000000.

    A day alone is its midnight, and a time without a zone is local. Raises UnreadableDate.
    """
    text = " ".join(normalize("NFKC", text).upper().split())
    if PLACEHOLDER.fullmatch(text):
        return None
    if len(text) > LONGEST:
        raise UnreadableDate(NOT_A_DATE)
    text, weekday = _without_weekday(text)
    if parts := YEAR_AFTER_TIME.fullmatch(text):
        text = f"{parts[1]} {parts[3]} {parts[2]}"
    if parts := PACKED.match(text):
        text = f"{parts[1]}T{text[8:]}"

    if _ends_in_time_or_offset(text):
        raise UnreadableDate(TIME_OR_OFFSET)
    day, rest = _split_day(text)
    if weekday not in (None, day.weekday()):
        raise UnreadableDate(OTHER_WEEKDAY)
    since_midnight, rest = _split_clock(rest)
    try:
        moment = datetime.combine(day, time()) + since_midnight
    except OverflowError:
        raise UnreadableDate(NO_SUCH_DAY) from None
    return moment.replace(tzinfo=_zone(rest.strip(), moment))


def read_day(text: str) -> date:
    """The day as it is written, whatever time follows. Raises UnreadableDate, for a blank too."""
    moment = read_time(text)
    if moment is None:
        raise UnreadableDate(NOT_A_DATE)
    return moment.date()


def read_layouts(text: str, layouts: list[str]) -> datetime | None:
    """Read by the first of strptime's layouts that fits. Only the text can give it a zone."""
    for layout in layouts:
        with suppress(ValueError):
            if layout == SECONDS_SINCE_1970:
                if not re.fullmatch(r"\d{10}(\d{3})?", text):  # the latter, in milliseconds
                    continue
                return datetime.fromtimestamp(int(text[:10]), UTC)
            if "%p" in layout:
                text = text.replace("오전", "AM").replace("오후", "PM")
            moment = datetime.strptime(text, re.sub("Z$", "%z", layout))  # noqa: DTZ007
            # strptime lets a number be short, and would read 20271115 as 2027-1-1 1:5.
            if all(moment.strftime(run) in text for run in PACKED_NUMBERS.findall(layout)):
                return moment
    return None


def _without_weekday(text: str) -> tuple[str, int | None]:
    """The text without its weekday, and that weekday's number, where Monday is 0."""
    found = WEEKDAY.search(text)
    if not found:
        return text, None
    name = next(filter(None, found.groups()))
    number = KOREAN_WEEKDAYS.find(name) if len(name) == 1 else _place_of(name, WEEKDAYS)
    return " ".join(f"{text[: found.start()]} {text[found.end() :]}".split()), number


def _ends_in_time_or_offset(text: str) -> bool:
    """Whether the end is ambiguous, as in 2027-03-01-09:30 or the span 09:00-10:00."""
    span = re.search(r" (\d\d?):\d\d ?- ?(\d\d?):\d\d$", text)
    if span and int(span[1]) <= int(span[2]):
        return True
    return bool(re.fullmatch(r"\d{4}-\d\d?-\d\d?-(0?\d|1[0-2]):?(00|30)", text))


def _place_of(name: str, names: str) -> int:
    """The position of a name, which may be cut short, among the names. The first is 0."""
    for place, in_full in enumerate(names.split()):
        if in_full.startswith(name):
            return place
    raise UnreadableDate(NOT_A_DATE)


def _split_day(text: str) -> tuple[date, str]:
    """The day with which the text begins, and the rest of the text."""
    for spelling in DAYS:
        if found := spelling.match(text):
            return _day_of(found.groupdict()), text[found.end() :]
    if MONTH_ALONE.fullmatch(text):
        raise UnreadableDate(NO_DAY)
    raise UnreadableDate(SHORT_YEAR if WITH_SHORT_YEAR.match(text) else NOT_A_DATE)


def _day_of(parts: dict[str, str]) -> date:
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)  # as in 27년
    if "first" in parts:
        month, day = sorted([int(parts["first"]), int(parts["second"])])
        if month != day and day <= 12:
            raise UnreadableDate(TWO_ORDERS)
    elif "month" in parts:
        written = parts["month"]
        month = int(written) if written.isdigit() else _place_of(written, MONTHS) + 1
        day = int(parts["day"])
    try:
        if "week" in parts:
            return date.fromisocalendar(year, int(parts["week"]), int(parts["weekday"]))
        return date(year, month, day)
    except ValueError:
        raise UnreadableDate(NO_SUCH_DAY) from None


def _split_clock(text: str) -> tuple[timedelta, str]:
    """The time of day with which the text begins, and the rest of the text."""
    # In HL7, four digits that follow a day at once with a sign are an offset: 20270301-0500.
    if not re.fullmatch(r"-\d{4}", text):
        for spelling in CLOCKS:
            if found := spelling.match(text):
                return _time_of(found.groupdict("")), text[found.end() :]
    return timedelta(), text


def _time_of(parts: dict[str, str]) -> timedelta:
    hour = int(parts["hour"])
    minute = 30 if parts.get("half") else int(parts.get("minute") or 0)
    second = float(f"{parts.get('second') or 0}.{parts.get('fraction') or 0}")
    if parts["before"] and parts["after"]:
        raise UnreadableDate(NO_SUCH_TIME)
    if half_day := parts["before"] or parts["after"]:
        is_afternoon = half_day.startswith(("P", "오후", "午後"))
        if hour > (23 if is_afternoon else 12):
            raise UnreadableDate(NO_SUCH_TIME)
        hour = hour % 12 + (12 if is_afternoon else 0)
    since_midnight = timedelta(hours=hour, minutes=minute, seconds=second)
    if minute > 59 or second >= 60 or since_midnight > timedelta(hours=24):
        raise UnreadableDate(NO_SUCH_TIME)
    return since_midnight


def _zone(text: str, moment: datetime) -> tzinfo:
    local = timezone.get_default_timezone()
    if offset := OFFSET.fullmatch(text):
        ahead = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        ahead = -ahead if offset["sign"] == "-" else ahead
        if not timedelta(hours=-12) <= ahead <= timedelta(hours=14):
            raise UnreadableDate(UNKNOWN_ZONE)
        return fixed_offset(ahead)
    name = text.removesuffix("[UTC]").strip("()")
    if name in OFFSET_HOURS:
        return fixed_offset(timedelta(hours=OFFSET_HOURS[name]))
    if name in ("", local.tzname(moment), str(local).upper()):
        return local
    is_a_zone = re.fullmatch(r"[A-Z]{3,5}|[A-Z]+/[A-Z_]+|[-+][\d:]+", name)
    raise UnreadableDate(UNKNOWN_ZONE if is_a_zone else NOT_A_DATE)
