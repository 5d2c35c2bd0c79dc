"""The functions of one value: conversions, texts and mathematics. None is an empty result."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from survey.questions import patterns
from survey.questions.answers import number_as_text
from survey.questions.fhirpath.elements import is_number
from survey.questions.fhirpath.faults import failure, require_small
from survey.questions.fhirpath.moments import Moment
from survey.questions.fhirpath.quantities import Quantity

TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", 1], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", 0], False),
}
TEXT, INTEGER, NUMBER = ("String",), ("Integer",), ("Integer", "Decimal")


@dataclass(frozen=True)
class Scalar:
    run: Callable[..., Any]
    # The types that its input may have, then each argument's. No types: any.
    takes: tuple[tuple[str, ...], ...] = ((),)
    optional: int = 0  # how many of the last arguments may be left out


def to_string(value: Any) -> str | None:
    if isinstance(value, bool):
        return "true" if value else "false"
    if is_number(value):
        return number_as_text(value)
    return None if isinstance(value, dict) else str(value)


def _to_boolean(value: Any) -> bool | None:
    if isinstance(value, str):
        return TRUTHS.get(value.lower())
    return TRUTHS.get(value) if isinstance(value, int | Decimal) else None


def _to_integer(value: Any) -> int | None:
    is_digits = isinstance(value, str) and re.fullmatch(r"[+-]?[0-9]{1,100}", value)
    is_whole = isinstance(value, int | Decimal) and value == int(value)
    return int(value) if is_digits or is_whole else None


def _to_decimal(value: Any) -> Decimal | None:
    is_digits = isinstance(value, str) and re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", value)
    return Decimal(value) if is_digits or isinstance(value, int | Decimal) else None


def _to_date_time(value: Any) -> Moment | None:
    if isinstance(value, Moment) and value.kind != "Time":
        return replace(value, kind="DateTime")
    return Moment.read(value, "DateTime") if isinstance(value, str) else None


def _to_date(value: Any) -> Moment | None:
    moment = _to_date_time(value)
    return moment.as_date() if moment else None


def _to_time(value: Any) -> Moment | None:
    if isinstance(value, Moment) and value.kind == "Time":
        return value
    return Moment.read(value, "Time") if isinstance(value, str) else None


def _succeeds(convert: Callable[[Any], Any]) -> Callable[[Any], bool]:
    return lambda value: convert(value) is not None


def _substring(text: str, start: int, length: int | None = None) -> str | None:
    if not 0 <= start < len(text):
        return None
    return text[start:] if length is None else text[start : start + max(length, 0)]


def _matches(text: str, pattern: str) -> bool:
    try:
        return patterns.is_found(f"(?s){pattern}", text)
    except ValueError as error:
        raise failure(error.args[0]) from None


def _replace(text: str, old: str, new: str) -> str:
    require_small(text.count(old) * len(new))
    return text.replace(old, new)


def _abs(value: Any) -> Any:
    return replace(value, value=abs(value.value)) if isinstance(value, Quantity) else abs(value)


def _round(number: Decimal, places: int = 0) -> Decimal:
    return Decimal(number).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _log(number: Decimal, base: Decimal) -> Decimal | None:
    is_defined = number > 0 and base > 0 and base != 1
    return Decimal(number).ln() / Decimal(base).ln() if is_defined else None


def _power(number: Any, exponent: Any) -> int | Decimal | None:
    if exponent == 0:
        return 1
    if (number < 0 and exponent != int(exponent)) or (number == 0 and exponent < 0):
        return None
    result = Decimal(number) ** Decimal(exponent)
    is_whole = isinstance(number, int) and isinstance(exponent, int) and exponent > 0
    return int(result) if is_whole and result.adjusted() < 28 else result


CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "Boolean": _to_boolean,
    "Integer": _to_integer,
    "Decimal": _to_decimal,
    "String": to_string,
    "Date": _to_date,
    "DateTime": _to_date_time,
    "Time": _to_time,
}
SCALARS = {
    **{f"to{name}": Scalar(convert) for name, convert in CONVERSIONS.items()},
    **{f"convertsTo{name}": Scalar(_succeeds(convert)) for name, convert in CONVERSIONS.items()},
    "length": Scalar(len, (TEXT,)),
    "upper": Scalar(str.upper, (TEXT,)),
    "lower": Scalar(str.lower, (TEXT,)),
    "trim": Scalar(str.strip, (TEXT,)),
    "toChars": Scalar(list, (TEXT,)),
    "indexOf": Scalar(str.find, (TEXT, TEXT)),
    "startsWith": Scalar(str.startswith, (TEXT, TEXT)),
    "endsWith": Scalar(str.endswith, (TEXT, TEXT)),
    "contains": Scalar(lambda text, part: part in text, (TEXT, TEXT)),
    "split": Scalar(lambda text, mark: text.split(mark) if mark else list(text), (TEXT, TEXT)),
    "matches": Scalar(_matches, (TEXT, TEXT)),
    "replace": Scalar(_replace, (TEXT, TEXT, TEXT)),
    "substring": Scalar(_substring, (TEXT, INTEGER, INTEGER), optional=1),
    "abs": Scalar(_abs, ((*NUMBER, "Quantity"),)),
    "ceiling": Scalar(math.ceil, (NUMBER,)),
    "floor": Scalar(math.floor, (NUMBER,)),
    "truncate": Scalar(math.trunc, (NUMBER,)),
    "round": Scalar(_round, (NUMBER, INTEGER), optional=1),
    "exp": Scalar(lambda number: Decimal(number).exp(), (NUMBER,)),
    "ln": Scalar(lambda number: Decimal(number).ln() if number > 0 else None, (NUMBER,)),
    "sqrt": Scalar(lambda number: Decimal(number).sqrt() if number >= 0 else None, (NUMBER,)),
    "log": Scalar(_log, (NUMBER, NUMBER)),
    "power": Scalar(_power, (NUMBER, NUMBER)),
}
