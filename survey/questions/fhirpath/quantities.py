"""A number with a unit. Only lengths of time are converted."""

from dataclasses import dataclass
from decimal import Decimal

from inbox.phrases import phrase
from survey.questions.fhirpath.faults import failure
from survey.questions.fhirpath.moments import MILLISECONDS

# UCUM's month and year are averages, and so are not the calendar's.
UCUM_TIMES = {
    "wk": "week",
    "d": "day",
    "h": "hour",
    "min": "minute",
    "s": "second",
    "ms": "millisecond",
}


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    unit: str

    def __str__(self) -> str:
        is_a_word = self.unit.removesuffix("s") in MILLISECONDS
        return f"{self.value:f} {self.unit}" if is_a_word else f"{self.value:f} '{self.unit}'"

    @property
    def unit_of_time(self) -> str | None:
        name = UCUM_TIMES.get(self.unit, self.unit.removesuffix("s"))
        return name if name in MILLISECONDS else None

    def in_unit_of(self, other: "Quantity") -> Decimal:
        mine, theirs = self.unit_of_time, other.unit_of_time
        if (mine or self.unit) == (theirs or other.unit):
            return self.value
        if mine and theirs and not {mine, theirs} & {"year", "month"}:
            return self.value * MILLISECONDS[mine] / MILLISECONDS[theirs]
        raise failure(phrase("two quantities have different units, and units are not converted"))
