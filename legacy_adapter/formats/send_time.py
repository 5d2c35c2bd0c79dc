import re
from contextlib import suppress
from datetime import UTC, datetime

from django.utils import timezone

DIGITS_ONLY = re.compile(r"(\d{8})(\d{4}|\d{6}(?:\.\d+)?)([-+]\d{4}|Z|)")
YEAR_FIRST = re.compile(
    r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?(?:[ T](\d\d?)((?::\d\d)+\S*(?: [-+]\S+)?))?"
)
SECONDS_SINCE_1970 = "%s"
PACKED_NUMBERS = re.compile(r"(?:%[YymdHIMS]){2,}")
# Legacy systems write 9999-12-31 for "never", to which no period of validity can be added.
LATEST = datetime(9000, 1, 1, tzinfo=UTC)


def parse_send_time(text: str) -> datetime | None:
    """Read a year-first date or time. Any other order is ambiguous, and so unreadable."""
    text = text.upper()
    if digits := DIGITS_ONLY.fullmatch(text):
        text = f"{digits[1]}T{digits[2]}{digits[3]}"
    elif parts := YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = parts.groups("")
        text = f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest.replace(' ', '')}"
    elif re.match(r"\d{9}|\d{1,7}$", text):
        return None  # fromisoformat would take the ninth digit for a separator
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return min(moment if moment.tzinfo else timezone.make_aware(moment), LATEST)


def read_layouts(text: str, layouts: list[str]) -> datetime | None:
    """By the first of strptime's layouts that fits. It has no zone unless the text gives one."""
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
