"""Answers keep FHIR's shape: {"valueInteger": 3}."""

import operator
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.utils import timezone

Json = dict[str, Any]
Answer = dict[str, Any]
Answers = dict[str, list[Answer]]  # by link id
Number = int | float

LARGEST_NUMBER = 2**31 - 1  # FHIR's integer
ORDERINGS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}


def comparable_value(answer: Answer) -> Any:
    """The answer's code, number, time or text, without FHIR's wrapping."""
    [(kind, value)] = answer.items()
    if kind == "valueCoding":
        return value.get("code") or value.get("display")
    if kind == "valueQuantity":
        return value["value"]
    if kind == "valueDateTime":
        moment = datetime.fromisoformat(value)
        return moment if moment.tzinfo else timezone.make_aware(moment)
    return value


def system_of(answer: Answer) -> str:
    return str(answer.get("valueCoding", {}).get("system", ""))


def code_of(answer: Answer) -> tuple[str, Any]:
    return system_of(answer), comparable_value(answer)


def number_in(answer: Answer) -> Number | None:
    value = comparable_value(answer)
    return value if type(value) in (int, float) else None


def number_as_text(number: float | Decimal) -> str:
    """Write the number in plain digits, never as 5e-05, 1E+1 or -0."""
    return f"{Decimal(str(number)):zf}"


def plain_number(value: float | Decimal) -> Number:
    rounded = round(float(value), 6)
    return int(rounded) if rounded == int(rounded) else rounded
