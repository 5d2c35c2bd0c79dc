"""The work that expressions may do. It is counted in steps, so that no machine differs on it.

A step is one part of an expression, or one value that such a part reads or gives.
"""

from dataclasses import dataclass
from typing import Any

from inbox.phrases import phrase
from survey.questions.fhirpath.elements import ITEM, Element, Values
from survey.questions.fhirpath.faults import TooSlow
from survey.questions.fhirpath.scalars import SCALARS

CHARACTERS_PER_STEP = 100
STEPS_OF_A_SLOW_FUNCTION = 25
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

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooSlow(phrase("takes too long"))


def steps_to_read(name: str, collections: list[Values]) -> int:
    """What it costs the operator or function of that name to read its input and arguments."""
    if name in COMPARING_PAIRS:
        left, right = collections
        return _size(left) * _size(right)
    if name in SLOW_FUNCTIONS:
        return STEPS_OF_A_SLOW_FUNCTION + _size(collections)
    if name in READING_ALL:
        return _size(collections)
    if name in COMPARING_SETS:  # these tell items apart without reading them
        values = (value for each in collections for value in each)
        return sum(1 if _is_item(value) else _size(value) for value in values)
    return sum(map(len, collections))


def _is_item(value: Any) -> bool:
    return isinstance(value, Element) and value.type == ITEM


def _size(value: Any) -> int:
    if isinstance(value, list):
        return sum(map(_size, value))
    if isinstance(value, Element):
        value = value.data
    if isinstance(value, str):
        return 1 + len(value) // CHARACTERS_PER_STEP
    return 1 + sum(map(_size, value.values())) if isinstance(value, dict) else 1
