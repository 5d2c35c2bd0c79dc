"""Functions that take what the strict ones refuse. Only urgent marks go by their results.

An import refuses an expression that needs one, but a stored version may hold it.
"""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from survey.questions.fhirpath.elements import Values, plain
from survey.questions.fhirpath.functions import FUNCTIONS, Formula


def _where(values: Values, criteria: Formula) -> Values:
    """If the criteria give several truth values, the first decides."""
    outcomes = (criteria([value], index) for index, value in enumerate(values))
    pairs = zip(values, outcomes, strict=True)
    return [value for value, outcome in pairs if outcome and plain(outcome[0]) is not False]


def _exists(values: Values, criteria: Formula | None = None) -> bool:
    return bool(_where(values, criteria) if criteria else values)


def _iif(values: Values, criterion: Formula, then: Formula, other: Formula | None = None) -> Values:
    """The input may be several values, and the criterion of any type."""
    if [plain(each) for each in criterion(values)] == [True]:
        return then(values)
    return other(values) if other else []


def _with_truths_as_numbers(name: str, values: Values) -> Any:
    numbers = [int(plain(each)) if isinstance(plain(each), bool) else each for each in values]
    return FUNCTIONS[name].run(numbers)


def _round(values: Values, *places: Values) -> Any:
    """The number of places may be written `1.0`."""
    whole = [
        [int(each) if isinstance(each, Decimal) else each for each in map(plain, argument)]
        for argument in places
    ]
    return FUNCTIONS["round"].run(values, *whole)


LENIENT: dict[str, Callable[..., Any]] = {
    "where": _where,
    "exists": _exists,
    "iif": _iif,
    "round": _round,
    **{name: partial(_with_truths_as_numbers, name) for name in ("sum", "avg", "min", "max")},
}
