"""What SDC adds to FHIRPath, and the functions in which fhirpathpy 2.2 departs from the standard.

Each takes the library's context and its input. A value in a resource comes wrapped in a node.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterator
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from fhirpathpy.engine.invocations import invocation_registry, misc
from fhirpathpy.engine.nodes import ResourceNode
from fhirpathpy.engine.util import get_data

from inbox.phrases import phrase
from survey.questions import patterns
from survey.questions.answers import Json

WEIGHTS = ("ordinalValue", "itemWeight")
LARGEST_RESULT = 100_000  # items of a collection, or characters of a text

Values = list[Any]
Criteria = Callable[[Any], Values]


def _weight(_: Json, values: Values) -> Values:
    return [weight for value in values for weight in _weights_of(get_data(value))]


def _weights_of(value: Any) -> Values:
    if hasattr(value, "weight"):
        return [value.weight]
    if not isinstance(value, dict):
        return []
    if "answer" in value:
        return [weight for answer in value["answer"] for weight in _weights_of(answer)]
    extensions = value.get("extension", [])
    own = [
        each.get("valueDecimal", each.get("valueInteger"))
        for each in extensions
        if each["url"].endswith(WEIGHTS)
    ]
    return own[:1] or _weights_of(value.get("valueCoding"))


def _answers(_: Json, values: Values) -> Values:
    def within(element: Json) -> Iterator[Json]:
        for answer in element.get("answer", []):
            yield answer
            yield from within(answer)
        for item in element.get("item", []):
            yield from within(item)

    path = "QuestionnaireResponse.item.answer"
    return [ResourceNode(each, path) for value in values for each in within(get_data(value))]


def _over_all(combine: Callable[[Values], Any]) -> Json:
    """Of nothing it is nothing, where the library's sum is 0."""
    return {"fn": lambda _, values: combine([*map(get_data, values)]) if values else []}


def _has_value(_: Json, values: Values) -> bool:
    return len(values) == 1 and not isinstance(get_data(values[0]), dict)


def _where(context: Json, values: Values, criteria: Criteria) -> Values:
    """The library takes an answer "no" for true."""
    kept = []
    for context["$index"], value in enumerate(values):
        if (result := criteria(value)) and get_data(result[0]) is not False:
            kept.append(value)
    return kept


def _exists(context: Json, values: Values, criteria: Criteria | None = None) -> bool:
    return bool(_where(context, values, criteria) if criteria else values)


def _select(context: Json, values: Values, projection: Criteria) -> Values:
    selected: Values = []
    for context["$index"], value in enumerate(values):
        selected += projection(value)
        require_small(len(selected))
    return selected


def _repeat(_: Json, values: Values, projection: Criteria) -> Values:
    """The library's drops a repetition of a group that is answered like an earlier one."""
    found: dict[Any, Any] = {}
    pending = deque(values)
    while pending:
        for value in projection(pending.popleft()):
            data = get_data(value)
            key = (id(data),) if isinstance(data, dict) else repr(data)
            if key not in found:
                found[key] = value
                pending.append(value)
    return list(found.values())


def _in_decimals(operate: Callable[[Decimal, Decimal], Decimal]) -> Json:
    """The library divides in binary fractions, and gives a remainder the divisor's sign."""
    return {
        "fn": lambda _, left, right: operate(Decimal(left), Decimal(right)) if right else [],
        "arity": {2: ["Number", "Number"]},
        "nullable": True,
    }


def _distinct(_: Json, values: Values, others: Values | None = None) -> Values:
    """The library's forgets the nodes' types, after which `answer.value` finds nothing."""
    by_value: dict[Any, Any] = {}
    for value in [*values, *(others or [])]:
        data = get_data(value)
        by_value.setdefault(data if isinstance(data, int | Decimal) else repr(data), value)
    return list(by_value.values())


def _round(_: Json, values: Values, places: int = 0) -> Values:
    """The library rounds a half to the even number."""
    unit = Decimal(1).scaleb(-places)
    return [Decimal(get_data(value)).quantize(unit, ROUND_HALF_UP) for value in values]


def _power(_: Json, values: Values, exponent: Decimal) -> Values:
    return [Decimal(get_data(value)) ** Decimal(exponent) for value in values]


def _to_boolean(context: Json, values: Values) -> Any:
    """The library's takes only what stands in the expression itself."""
    plain = [int(data) if data in (0, 1) else data for data in map(get_data, values)]
    return misc.to_boolean(context, plain)


def _to_string(_: Json, values: Values) -> Values:
    texts = [
        str(data).lower() if type(data) is bool else str(data) for data in map(get_data, values)
    ]
    return texts if len(texts) == 1 else []


def _matches(_: Json, values: Values, pattern: str) -> Values:
    return [patterns.is_found(f"(?s){pattern}", str(get_data(value))) for value in values]


def _replace(_: Json, values: Values, old: str, new: str) -> Values:
    texts = [get_data(value) for value in values]
    require_small(sum(text.count(old) * len(new) for text in texts))
    return [text.replace(old, new) for text in texts]


def _join(_: Json, values: Values, separator: str = "") -> Values:
    texts = [get_data(value) for value in values]
    require_small(sum(len(text) + len(separator) for text in texts))
    return [separator.join(texts)] if texts else []


def require_small(size: int) -> None:
    if size > LARGEST_RESULT:
        raise OverflowError(phrase("a value grows too large"))


OURS: dict[str, Json] = {
    "weight": {"fn": _weight},
    "ordinal": {"fn": _weight},
    "answers": {"fn": _answers},
    "sum": _over_all(sum),
    "min": _over_all(min),
    "max": _over_all(max),
    "avg": _over_all(lambda numbers: Decimal(sum(numbers)) / len(numbers)),
    "hasValue": {"fn": _has_value},
    "where": {"fn": _where, "arity": {1: ["Expr"]}},
    "exists": {"fn": _exists, "arity": {0: [], 1: ["Expr"]}},
    "select": {"fn": _select, "arity": {1: ["Expr"]}},
    "repeat": {"fn": _repeat, "arity": {1: ["Expr"]}},
    "/": _in_decimals(operator.truediv),
    "mod": _in_decimals(operator.mod),
    "distinct": {"fn": _distinct},
    "union": {"fn": _distinct, "arity": {1: ["AnyAtRoot"]}},
    "|": {"fn": _distinct, "arity": {2: ["Any", "Any"]}},
    "round": {"fn": _round, "arity": {0: [], 1: ["Integer"]}, "nullable": True},
    "power": {"fn": _power, "arity": {1: ["Number"]}, "nullable": True},
    "toBoolean": {"fn": _to_boolean},
    "toString": {"fn": _to_string},
    "matches": {"fn": _matches, "arity": {1: ["String"]}, "nullable": True},
    "replace": {"fn": _replace, "arity": {2: ["String", "String"]}, "nullable": True},
    "join": {"fn": _join, "arity": {0: [], 1: ["String"]}},
    "now": {"fn": lambda context, _: context["now"]},  # the same in every round
    # The library's prints its input, which is a patient's answers.
    "trace": {"fn": lambda _, values, *__: values, "arity": {1: ["String"], 2: ["String", "Expr"]}},
}
# Python's regular expressions cannot be stopped in time.
ALL: Json = {
    name: each for name, each in (invocation_registry | OURS).items() if name != "replaceMatches"
}
