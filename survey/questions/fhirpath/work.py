"""The work that expressions may do. It is counted in steps, so that no machine differs on it.

A step is one part of an expression, or one value that such a part reads or gives.
"""

from dataclasses import dataclass
from typing import Any

from inbox.phrases import phrase
from survey.questions.fhirpath.elements import ITEM, Element, Values, plain
from survey.questions.fhirpath.faults import TooSlow
from survey.questions.fhirpath.scalars import SCALARS

CHARACTERS_PER_STEP = 100
STEPS_OF_A_SLOW_FUNCTION = 25
STEPS_OF_A_NEW_PATTERN = 5_000  # a short one, such as `\w{100}`, can take 40 ms to compile
SLOW_FUNCTIONS = {"exp", "ln", "log", "power", "sqrt", "matches"}
COMPARING_PAIRS = {"~", "!~", "in", "contains"}
COMPARING_SETS = {
    *("|", "union", "intersect", "exclude"),
    *("distinct", "isDistinct", "subsetOf", "supersetOf"),
}
READING_ALL = {"=", "!=", "<", "<=", ">", ">=", "+", "&", "join", "min", "max", *SCALARS}


@dataclass(slots=True)
class Allowance:
    steps: int
    patterns: set[str]  # the regular expressions whose compiling is paid for

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooSlow(phrase("takes too long"))

    def spend_on_reading(self, name: str, collections: list[Values]) -> None:
        """Pay for what the operator or function of that name reads: its input and arguments."""
        if name == "matches":
            self._spend_on_compiling(collections[1])
        self.spend(self._steps_to_read(name, collections))

    def _spend_on_compiling(self, patterns: Values) -> None:
        for pattern in {str(plain(each)) for each in patterns} - self.patterns:
            self.spend(STEPS_OF_A_NEW_PATTERN)
            self.patterns.add(pattern)

    def _steps_to_read(self, name: str, collections: list[Values]) -> int:
        if name in COMPARING_PAIRS:
            left, right = collections
            return max(self._size(left), 1) * max(self._size(right), 1)
        if name in SLOW_FUNCTIONS:
            return STEPS_OF_A_SLOW_FUNCTION + self._size(collections)
        if name in READING_ALL:
            return self._size(collections)
        if name in COMPARING_SETS:  # these tell items apart without reading them
            values = (value for each in collections for value in each)
            return self._size([None if _is_item(value) else value for value in values])
        return sum(map(len, collections))

    def _size(self, values: list[Any]) -> int:
        """Measuring is work too, so it stops at a size that cannot be paid for."""
        size, pending = 0, list(values)
        while pending and size <= self.steps:
            value = pending.pop()
            if isinstance(value, Element):
                value = value.data
            if isinstance(value, list):
                pending += value
            elif isinstance(value, dict):
                pending += value.values()
                size += 1
            else:
                size += 1 + (len(value) // CHARACTERS_PER_STEP if isinstance(value, str) else 0)
        return size


def _is_item(value: Any) -> bool:
    return isinstance(value, Element) and value.type == ITEM
