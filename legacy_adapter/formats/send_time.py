import re
from datetime import UTC, datetime

from django.utils import timezone

DIGITS_ONLY = re.compile(r"(\d{8})(\d{4}|\d{6})")
YEAR_FIRST = re.compile(
    r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?(?:[ T](\d\d?)((?::\d\d)+\S*(?: [-+]\S+)?))?"
)
# Legacy systems write 9999-12-31 for "never", to which no period of validity can be added.
LATEST = datetime(9000, 1, 1, tzinfo=UTC)


def parse_send_time(text: str) -> datetime | None:
    """Read a year-first date or time. Any other order is ambiguous, and so unreadable."""
    text = text.upper()
    if digits := DIGITS_ONLY.fullmatch(text):
        text = f"{digits[1]}T{digits[2]}"
    elif parts := YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = parts.groups("")
        text = f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest.replace(' ', '')}"
    elif text.isdigit() and len(text) != 8:
        return None  # fromisoformat would take the ninth digit for a separator
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return min(moment if moment.tzinfo else timezone.make_aware(moment), LATEST)
