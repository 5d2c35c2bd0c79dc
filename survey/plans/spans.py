"""Spans of time as a plan writes them: `-2d`, `6w`, `3m` or `1y`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from unicodedata import normalize

from dateutil.relativedelta import relativedelta
from django.utils import timezone

from inbox.phrases import phrase

LONGEST_YEARS = 30
WRITTEN = re.compile(r"([+-]?\d{1,6}) ?(\D*)")
MONTHS_AND_DAYS = {"d": (0, 1), "w": (0, 7), "m": (1, 0), "y": (12, 0)}
UNITS = {
    **dict.fromkeys(("d", "day", "days", "일"), "d"),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks", "주"), "w"),
    **dict.fromkeys(("m", "mo", "month", "months", "개월", "달"), "m"),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years", "년"), "y"),
}
DASHES = str.maketrans("\u2212\u2013\u2010", "---")
DAYS_IN_A_MONTH = 365.25 / 12


class UnreadableSpan(Exception):
    """The argument is a phrase that follows the name of the span's column."""


@dataclass(frozen=True)
class Span:
    months: int = 0
    days: int = 0

    def __add__(self, other: "Span") -> "Span":
        return Span(self.months + other.months, self.days + other.days)

    @property
    def rough_days(self) -> float:
        """For comparing spans where there is no event to count from."""
        return self.months * DAYS_IN_A_MONTH + self.days

    def after(self, event_at: datetime) -> datetime:
        """The same local hour on that day. One month after 31 January is February's last day."""
        shift = relativedelta(months=self.months, days=self.days)
        local: datetime = timezone.localtime(event_at) + shift
        return local.astimezone(UTC)


def tidy(text: str) -> str:
    """Spell a span as plans store it: `6 Weeks` becomes `6w`. Raises UnreadableSpan."""
    found = WRITTEN.fullmatch(normalize("NFKC", text).translate(DASHES).strip().lower())
    if found and not found[2] and int(found[1]) == 0:
        return "0d"
    if found is None or found[2] not in UNITS:
        raise UnreadableSpan(
            phrase("must be a whole number and a unit, as in -2d, 0d, 6w, 3m or 1y")
        )
    tidied = f"{int(found[1])}{UNITS[found[2]]}"
    if abs(read(tidied).rough_days) > LONGEST_YEARS * 12 * DAYS_IN_A_MONTH:
        raise UnreadableSpan(phrase("is over {count} years", count=LONGEST_YEARS))
    return tidied


def read(tidied: str) -> Span:
    count, (months, days) = int(tidied[:-1]), MONTHS_AND_DAYS[tidied[-1]]
    return Span(count * months, count * days)
