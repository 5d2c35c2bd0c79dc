"""FHIRPath's operators. Each takes two collections, and gives a collection, a value or None."""

import operator
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

from survey.questions.answers import ORDERINGS
from survey.questions.fhirpath import comparing
from survey.questions.fhirpath.elements import Values, is_number, only
from survey.questions.fhirpath.faults import wrong_type
from survey.questions.fhirpath.moments import Moment
from survey.questions.fhirpath.quantities import Quantity

EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
ARITHMETIC = (*EXACT, "/", "div", "mod")


def truth(values: Values) -> bool | None:
    """A collection as a truth value: None if it is empty, and true for any value but `false`."""
    value = only(values)
    return None if value is None else value is not False


def negation(value: bool | None) -> bool | None:
    return None if value is None else not value


def calculate(name: str, left: Any, right: Any) -> Any:
    """Apply an arithmetic operator to two plain values. A division by zero gives None."""
    if is_number(left) and is_number(right):
        return _with_numbers(name, left, right)
    if name == "+" and isinstance(left, str) and isinstance(right, str):
        return left + right
    if name in ("+", "-") and isinstance(right, Quantity):
        if isinstance(left, Moment) and right.unit_of_time:
            return left.plus(int(right.value if name == "+" else -right.value), right.unit_of_time)
        if isinstance(left, Quantity):
            return replace(left, value=EXACT[name](left.value, right.in_unit_of(left)))
    if name == "*" and is_number(left) and isinstance(right, Quantity):
        left, right = right, left
    if name in ("*", "/") and isinstance(left, Quantity) and is_number(right):
        value = _with_numbers(name, left.value, right)
        return None if value is None else replace(left, value=value)
    raise wrong_type(name)


def _with_numbers(name: str, left: Any, right: Any) -> Any:
    if name in EXACT:
        return EXACT[name](left, right)
    if right == 0:
        return None
    if name == "/":
        return Decimal(left) / right
    whole = int(Decimal(left) // right)  # towards zero, unlike an int's
    return whole if name == "div" else left - whole * right


def _arithmetic(name: str, left: Values, right: Values) -> Any:
    one, other = only(left), only(right)
    return None if one is None or other is None else calculate(name, one, other)


def _ordering(name: str, left: Values, right: Values) -> bool | None:
    one, other = only(left), only(right)
    if one is None or other is None:
        return None
    order = comparing.order(one, other, name)
    return None if order is None else bool(ORDERINGS[name](order, 0))


def _concatenation(left: Values, right: Values) -> str:
    texts = [text for text in (only(left), only(right)) if text is not None]
    if not all(isinstance(text, str) for text in texts):
        raise wrong_type("&")
    return "".join(texts)


def _is_in(left: Values, right: Values) -> bool | None:
    return None if only(left) is None else any(comparing.are_equal(left, [each]) for each in right)


def _and(left: Values, right: Values) -> bool | None:
    truths = truth(left), truth(right)
    if False in truths:
        return False
    return None if None in truths else True


def _or(left: Values, right: Values) -> bool | None:
    truths = truth(left), truth(right)
    if True in truths:
        return True
    return None if None in truths else False


def _xor(left: Values, right: Values) -> bool | None:
    truths = truth(left), truth(right)
    return None if None in truths else truths[0] != truths[1]


def _implies(left: Values, right: Values) -> bool | None:
    condition = truth(left)
    return _or([] if condition is None else [not condition], right)


OPERATORS: dict[str, Callable[[Values, Values], Any]] = {
    **{name: partial(_arithmetic, name) for name in ARITHMETIC},
    **{name: partial(_ordering, name) for name in ORDERINGS},
    "=": comparing.are_equal,
    "!=": lambda left, right: negation(comparing.are_equal(left, right)),
    "~": comparing.are_equivalent,
    "!~": lambda left, right: not comparing.are_equivalent(left, right),
    "&": _concatenation,
    "|": lambda left, right: comparing.distinct(left + right),
    "in": _is_in,
    "contains": lambda left, right: _is_in(right, left),
    "and": _and,
    "or": _or,
    "xor": _xor,
    "implies": _implies,
}
