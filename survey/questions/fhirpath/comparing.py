"""Equality, equivalence and order. Values of different types are never equal: 1 is not true."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from survey.questions.fhirpath.elements import ITEM, Element, Values, is_number, plain
from survey.questions.fhirpath.faults import require_small, wrong_type
from survey.questions.fhirpath.moments import Moment
from survey.questions.fhirpath.quantities import Quantity


def are_equal(left: Values, right: Values) -> bool | None:
    """FHIRPath's `=`. None if either side is empty, or if dates are too coarse to tell."""
    if not left or not right:
        return None
    if len(left) != len(right):
        return False
    outcomes = [_is_equal(plain(one), plain(other)) for one, other in zip(left, right, strict=True)]
    if False in outcomes:
        return False
    return None if None in outcomes else True


def are_equivalent(left: Values, right: Values) -> bool:
    require_small(len(left) * len(right))  # each pair is compared
    unmatched = [plain(each) for each in right]
    for value in map(plain, left):
        matches = [n for n, other in enumerate(unmatched) if _is_equivalent(value, other)]
        if not matches:
            return False
        del unmatched[matches[0]]
    return not unmatched


def order(left: Any, right: Any, name: str) -> int | None:
    """Compare two plain values, as -1, 0 or 1. None if dates are too coarse to tell."""
    if (with_text := _order_of_moment_and_text(left, right)) is not None:
        return with_text
    if isinstance(left, Moment) and isinstance(right, Moment) and left.is_comparable_with(right):
        return left.compare(right)
    if isinstance(left, Quantity) and isinstance(right, Quantity):
        left, right = left.value, right.in_unit_of(left)
    are_texts = isinstance(left, str) and isinstance(right, str)
    if not are_texts and not (is_number(left) and is_number(right)):
        raise wrong_type(name)
    if left == right:
        return 0
    return -1 if left < right else 1


def identity(value: Any) -> Any:
    """A key that equal values share, so that a collection is searched without comparing pairs."""
    if isinstance(value, Element) and value.type == ITEM:
        return id(value.data)  # two repetitions of a group both count, though answered alike
    value = plain(value)
    if isinstance(value, dict):
        return frozenset((key, identity(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(identity, value))
    if isinstance(value, Moment):
        return value.kind == "Time", value.precision, value.start
    if isinstance(value, Quantity):
        return value.value, value.unit_of_time or value.unit
    return isinstance(value, bool), value


def distinct(values: Values) -> Values:
    first: dict[Any, Any] = {}
    for value in values:
        first.setdefault(identity(value), value)
    return list(first.values())


def _order_of_moment_and_text(left: Any, right: Any) -> int | None:
    """Compare a date or time with a text that spells one, as in `answer.value < '2000-01-01'`.

    None for any other pair. If both agree as far as they go, the coarser comes first.
    """
    if isinstance(left, str) and isinstance(right, Moment):
        reverse = _order_of_moment_and_text(right, left)
        return None if reverse is None else -reverse
    if not isinstance(left, Moment) or not isinstance(right, str):
        return None
    spelt = Moment.read(right, "Time" if left.kind == "Time" else "DateTime")
    if spelt is None:
        return None
    outcome = left.compare(spelt)
    return left.precision - spelt.precision if outcome is None else outcome


def _is_equal(left: Any, right: Any) -> bool | None:
    if (with_text := _order_of_moment_and_text(left, right)) is not None:
        return with_text == 0
    if isinstance(left, Moment) and isinstance(right, Moment):
        return left.is_comparable_with(right) and left.equals(right)
    if isinstance(left, Quantity) and isinstance(right, Quantity):
        return left.value == right.in_unit_of(left)
    return bool(identity(left) == identity(right))


def _is_equivalent(left: Any, right: Any) -> bool:
    if isinstance(left, Quantity) and isinstance(right, Quantity):
        left, right = left.value, right.in_unit_of(left)
    if is_number(left) and is_number(right):
        unit = Decimal(1).scaleb(-min(_places(left), _places(right)))
        one, other = (Decimal(each).quantize(unit, ROUND_HALF_UP) for each in (left, right))
        return one == other
    if isinstance(left, str) and isinstance(right, str):
        return left.casefold().split() == right.casefold().split()
    if isinstance(left, dict) and isinstance(right, dict) and isinstance(left.get("code"), str):
        return all(left.get(key) == right.get(key) for key in ("system", "code"))  # two codings
    return bool(_is_equal(left, right))


def _places(number: int | Decimal) -> int:
    return len(f"{Decimal(number):f}".partition(".")[2].rstrip("0"))
