"""The functions that an expression may call. Any other is refused at import.

Each takes its input and its arguments, and gives a collection, a value or None.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Literal, Protocol

from survey.questions.fhirpath import comparing, elements, operators
from survey.questions.fhirpath.elements import Element, Values, is_number, only, plain
from survey.questions.fhirpath.faults import require_small, wrong_type
from survey.questions.fhirpath.operators import truth
from survey.questions.fhirpath.scalars import SCALARS, TEXT, Scalar

WEIGHTS = ("ordinalValue", "itemWeight")
ANSWER = "QuestionnaireResponse.item.answer"
MOST_ALTERNATIVES = 100


class Formula(Protocol):
    """An argument that the function evaluates itself, with `this` as its `$this`."""

    def __call__(
        self, this: Values, index: int | None = None, total: Values | None = None
    ) -> Values: ...


@dataclass(frozen=True)
class Function:
    run: Callable[..., Any]
    fewest: int = 0  # arguments
    most: int = 0
    formulas: int = 0  # how many of the first arguments are formulas
    # Where the elements of its result come from. "values": it gives only plain values.
    gives: Literal["values", "input", "arguments", "both", "others"] = "values"


def _where(values: Values, criteria: Formula) -> Values:
    return [value for index, value in enumerate(values) if _is_met(criteria([value], index))]


def _is_met(outcome: Values) -> bool:
    """`where(answer)` keeps an item with two ticked boxes, as it keeps an item with one."""
    if len(outcome) > 1 and not any(isinstance(plain(each), bool) for each in outcome):
        return True
    return bool(truth(outcome))


def _exists(values: Values, criteria: Formula | None = None) -> bool:
    return bool(_where(values, criteria) if criteria else values)


def _all(values: Values, criteria: Formula) -> bool:
    return len(_where(values, criteria)) == len(values)


def _select(values: Values, projection: Formula) -> Values:
    selected: Values = []
    for index, value in enumerate(values):
        selected += projection([value], index)
        require_small(len(selected))
    return selected


def _repeat(values: Values, projection: Callable[[Values], Values]) -> Values:
    """Two repetitions of a group both count, though they are answered alike."""
    found: dict[Any, Any] = {}
    pending = deque(values)
    while pending:
        for value in projection([pending.popleft()]):
            is_complex = isinstance(value, Element) and isinstance(value.data, dict)
            key = id(value.data) if is_complex else comparing.identity(value)
            if key not in found:
                found[key] = value
                pending.append(value)
    return list(found.values())


def _aggregate(values: Values, step: Formula, start: Values | None = None) -> Values:
    total = start or []
    for index, value in enumerate(values):
        total = step([value], index, total)
    return total


def _iif(values: Values, criterion: Formula, then: Formula, other: Formula | None = None) -> Values:
    only(values)
    holds = only(criterion(values))
    if holds is not None and not isinstance(holds, bool):
        raise wrong_type("iif()")
    if holds:
        return then(values)
    return other(values) if other else []


def _coalesce(values: Values, *alternatives: Formula) -> Values:
    for alternative in alternatives:
        if result := alternative(values):
            return result
    return []


def _children(values: Values) -> Values:
    return [child for value in values for child in elements.children(value)]


def _descendants(values: Values) -> Values:
    found: Values = []
    while values := _children(values):
        found += values
        require_small(len(found))
    return found


def _extension(values: Values, url: Values) -> Values:
    found = elements.children_of_all(values, "extension")
    return [
        each for each in found if comparing.are_equal(elements.children_named(each, "url"), url)
    ]


def _single(values: Values) -> Values:
    only(values)
    return values


def _to_quantity(values: Values) -> Values:
    """Pass a quantity through. No other type is converted."""
    if values and elements.system_type(only(values)) != "Quantity":
        raise wrong_type("toQuantity()")
    return values


def _position(name: str, argument: Values) -> int:
    position = only(argument)
    if not is_number(position) or position != int(position):
        raise wrong_type(name)
    return int(position)


def _at(values: Values, argument: Values) -> Values:
    position = _position("[]", argument) if argument else -1
    return values[position : position + 1] if position >= 0 else []


def _skip(values: Values, count: Values) -> Values:
    return values[max(_position("skip()", count), 0) :] if count else []


def _take(values: Values, count: Values) -> Values:
    return values[: max(_position("take()", count), 0)] if count else []


def _exclude(values: Values, others: Values) -> Values:
    excluded = set(map(comparing.identity, others))
    return [value for value in values if comparing.identity(value) not in excluded]


def _intersect(values: Values, others: Values) -> Values:
    return comparing.distinct(_exclude(values, _exclude(values, others)))


def _truths(name: str, values: Values) -> list[bool]:
    truths = [plain(value) for value in values]
    if not all(isinstance(each, bool) for each in truths):
        raise wrong_type(name)
    return truths


def _has_value(values: Values) -> bool:
    data = [value.data if isinstance(value, Element) else value for value in values]
    return len(data) == 1 and data[0] is not None and not isinstance(data[0], dict)


def _is(values: Values, specifier: Values) -> bool | None:
    if only(values) is None:
        return None
    [value] = values
    namespace, _, name = specifier[0].rpartition(".")
    if isinstance(value, Element):
        return namespace != "System" and name in elements.ancestry(value.type)
    return bool(namespace != "FHIR" and name == elements.system_type(value))


def _of_type(values: Values, specifier: Values) -> Values:
    """A primitive must have the very type: a `code` is not picked as a `string`."""
    name = specifier[0].rpartition(".")[2]
    if name[0].islower():
        return [value for value in values if isinstance(value, Element) and value.type == name]
    return [each for each in values if _is([each], specifier) or _is([plain(each)], specifier)]


def _join(values: Values, separator: Values | None = None) -> str | None:
    texts, between = [plain(value) for value in values], only(separator or []) or ""
    if not all(isinstance(text, str) for text in (*texts, between)):
        raise wrong_type("join()")
    require_small(sum(len(text) + len(between) for text in texts))
    return between.join(texts) if texts else None


def _sum(values: Values) -> Any:
    """The sum of an empty collection is empty, not 0."""
    addends = [plain(value) for value in values]
    if not {*map(elements.system_type, addends)} <= {"Integer", "Decimal", "Quantity"}:
        raise wrong_type("sum()")
    return reduce(partial(operators.calculate, "+"), addends) if addends else None


def _avg(values: Values) -> Any:
    return operators.calculate("/", _sum(values), len(values)) if values else None


def _extreme(name: str, direction: int, values: Values) -> Any:
    """The least value for a `direction` of -1, and the greatest for 1."""
    if not values:
        return None
    extreme = values[0]
    for value in values[1:]:
        order = comparing.order(plain(value), plain(extreme), name)
        if order is None:
            return None
        if order == direction:
            extreme = value
    return extreme


def _weight(values: Values) -> Values:
    found = (value.data for value in values if isinstance(value, Element))
    return [weight for data in found for weight in _weights_of(data)]


def _weights_of(data: Any) -> Values:
    if hasattr(data, "weight"):
        return [data.weight]
    if not isinstance(data, dict):
        return []
    if "answer" in data:
        return [weight for answer in data["answer"] for weight in _weights_of(answer)]
    own = [
        each.get("valueDecimal", each.get("valueInteger"))
        for each in data.get("extension", [])
        if each["url"].endswith(WEIGHTS)
    ]
    return own[:1] or _weights_of(data.get("valueCoding"))


def _answers(values: Values) -> Values:
    def within(parent: Any) -> Iterator[Element]:
        for answer in elements.children_named(parent, "answer"):
            yield answer
            yield from within(answer)
        for item in elements.children_named(parent, "item"):
            yield from within(item)

    return [answer for value in values for answer in within(value)]


def _run_scalar(name: str, scalar: Scalar, *collections: Values) -> Any:
    """Run a function of one value. Its result is empty if its input or an argument is empty."""
    given = [only(each) for each in collections]
    if any(value is None for value in given):
        return None
    first = collections[0][0]
    if scalar.takes[0] == TEXT and isinstance(first, Element):
        given[0] = first.data  # a date's element is a text too
    for value, types in zip(given, scalar.takes, strict=False):
        if types and elements.system_type(value) not in types:
            raise wrong_type(f"{name}()")
    return scalar.run(*given)


def _of_scalar(name: str, scalar: Scalar) -> Function:
    most = len(scalar.takes) - 1
    return Function(partial(_run_scalar, name, scalar), most - scalar.optional, most)


# The engine gives these the time of the response, in the hospital's zone, as their input.
CLOCKS = {
    "now": Function(lambda now: now),
    "today": Function(lambda now: now[0].as_date()),
    "timeOfDay": Function(lambda now: now[0].as_time()),
}
TYPE_TESTS = {
    "is": Function(_is, 1, 1),
    "as": Function(lambda values, name: _of_type(_single(values), name), 1, 1, gives="others"),
    "ofType": Function(_of_type, 1, 1, gives="others"),
}
BY_POSITION = {
    "[]": Function(_at, 1, 1, gives="input"),
    "first": Function(lambda values: values[:1], gives="input"),
    "last": Function(lambda values: values[-1:], gives="input"),
    "tail": Function(lambda values: values[1:], gives="input"),
    "skip": Function(_skip, 1, 1, gives="input"),
    "take": Function(_take, 1, 1, gives="input"),
}
FUNCTIONS = {
    **{name: _of_scalar(name, scalar) for name, scalar in SCALARS.items()},
    **CLOCKS,
    **TYPE_TESTS,
    **BY_POSITION,
    "where": Function(_where, 1, 1, formulas=1, gives="input"),
    "exists": Function(_exists, 0, 1, formulas=1),
    "all": Function(_all, 1, 1, formulas=1),
    "select": Function(_select, 1, 1, formulas=1, gives="arguments"),
    "repeat": Function(_repeat, 1, 1, formulas=1, gives="others"),
    "aggregate": Function(_aggregate, 1, 2, formulas=1, gives="arguments"),
    "iif": Function(_iif, 2, 3, formulas=3, gives="arguments"),
    "coalesce": Function(_coalesce, 1, MOST_ALTERNATIVES, MOST_ALTERNATIVES, gives="arguments"),
    "children": Function(_children, gives="others"),
    "descendants": Function(_descendants, gives="others"),
    "extension": Function(_extension, 1, 1, gives="others"),
    "empty": Function(lambda values: not values),
    "count": Function(len),
    "hasValue": Function(_has_value),
    "not": Function(lambda values: operators.negation(truth(values))),
    "allTrue": Function(lambda values: all(_truths("allTrue()", values))),
    "anyTrue": Function(lambda values: any(_truths("anyTrue()", values))),
    "allFalse": Function(lambda values: not any(_truths("allFalse()", values))),
    "anyFalse": Function(lambda values: not all(_truths("anyFalse()", values))),
    "single": Function(_single, gives="input"),
    "toQuantity": Function(_to_quantity, gives="input"),
    "distinct": Function(comparing.distinct, gives="input"),
    "isDistinct": Function(lambda values: len(comparing.distinct(values)) == len(values)),
    "subsetOf": Function(lambda values, others: not _exclude(values, others), 1, 1),
    "supersetOf": Function(lambda values, others: not _exclude(others, values), 1, 1),
    "exclude": Function(_exclude, 1, 1, gives="input"),
    "intersect": Function(_intersect, 1, 1, gives="input"),
    "union": Function(operators.OPERATORS["|"], 1, 1, gives="both"),
    "combine": Function(lambda values, others: values + others, 1, 1, gives="both"),
    "join": Function(_join, 0, 1),
    # It prints nothing, since its input is a patient's answers.
    "trace": Function(lambda values, *_: values, 1, 2, formulas=2, gives="input"),
    # What Structured Data Capture adds.
    "weight": Function(_weight),
    "ordinal": Function(_weight),
    "answers": Function(_answers, gives="others"),
    "sum": Function(_sum),
    "avg": Function(_avg),
    "min": Function(partial(_extreme, "min()", -1), gives="input"),
    "max": Function(partial(_extreme, "max()", 1), gives="input"),
}
