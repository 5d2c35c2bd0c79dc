"""JMESPath for a document whose whole numbers are text, so that they keep their digits.

Left alone, JMESPath would order them as text, with 9 after 10.
"""

import operator
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from jmespath.functions import Functions
from jmespath.visitor import Options, TreeInterpreter

NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")
# As a number, 202612310900 would come after 20270101.
PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d\d){0,3}(\d{3})?")
ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
SORTING = ("max", "max_by", "min", "min_by", "sort", "sort_by")
ARITHMETIC = ("abs", "avg", "ceil", "floor", "sum")


class Interpreter(TreeInterpreter):
    def __init__(self) -> None:
        super().__init__(Options(custom_functions=_Functions()))

    def visit_comparator(self, node: Any, value: Any) -> bool | None:
        sides = [self.visit(child, value) for child in node["children"]]
        if node["value"] in ORDERINGS:
            keys = _keys_to_order(sides)
            return ORDERINGS[node["value"]](*keys) if keys else None
        left, right = sides
        if isinstance(left, str) and isinstance(right, str):
            is_equal = left == right  # the codes 01 and 1 differ
        else:
            left, right = _numbers(sides) or sides
            is_equal = type(left) is type(right) and left == right
        return is_equal if node["value"] == "eq" else not is_equal


class _Functions(Functions):
    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        first = resolved_args[0] if resolved_args else None
        if function_name in ARITHMETIC:
            resolved_args = [_for_arithmetic(first), *resolved_args[1:]]
        elif function_name in SORTING and isinstance(first, list):
            values = first
            if function_name.endswith("_by"):
                key = resolved_args[-1]
                values = [key.visit(key.expression, each) for each in first]
            if keys := _keys_to_order(values):
                pairs = zip(keys, first, strict=True)
                is_max = function_name.startswith("max")
                ordered = [each for _, each in sorted(pairs, key=lambda x: x[0], reverse=is_max)]
                return ordered if function_name.startswith("sort") else ordered[0]
        return super().call_function(function_name, resolved_args)


def _keys_to_order(values: Sequence[Any]) -> list[Any]:
    """Give a sort key for each value, or an empty list if the values cannot be ordered."""
    are_texts = all(isinstance(each, str) for each in values)
    if are_texts and all(map(PACKED_DATE.fullmatch, values)):
        return list(values)
    return _numbers(values) or (list(values) if are_texts else [])


def _numbers(values: Sequence[Any]) -> list[Decimal]:
    """Give the values as numbers, or an empty list if any is neither a number nor its text."""
    for each in values:
        if not (type(each) in (int, float) or (isinstance(each, str) and NUMBER.fullmatch(each))):
            return []
    numbers = [Decimal(str(each)) for each in values]
    return numbers if all(each.is_finite() for each in numbers) else []


def _for_arithmetic(value: Any) -> Any:
    if isinstance(value, list):
        return [_for_arithmetic(each) for each in value]
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    return value
