"""From what a patient typed for one question to its answers, within its limits."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from unicodedata import category

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from inbox.text import dates
from survey.questions import patterns, units
from survey.questions.answers import LARGEST_NUMBER, Answer, Number, comparable, plain_number
from survey.questions.items import MOMENTS, NUMERIC, Item, Option

LONGEST_TEXT = 5000
MOST_TYPED_ANSWERS = 10
# A date field turns the year "26" into 0026. Before 1910 zones have offsets that FHIR cannot write.
YEARS = {"date": range(1900, 2200), "dateTime": range(1910, 2200)}

# patient.js reads a number in the same way, to show the emergency contact without a connection.
SIGNS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # the full-width forms
    | {"\u2212": "-", "\u3002": ".", "\u066b": "."}
)
NUMBER_AND_REST = re.compile(r"([-+]?)([.,]?\d[\d.,]*)(.*)", re.DOTALL)
WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?")  # 72.5 and 1,234.5
WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+")  # 72,5 and 1.234,5
WITH_EITHER = re.compile(r"[1-9]\d{0,2},\d{3}")  # 1,234
IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")  # 8,000
LONG_FRACTION = re.compile(r".*[.,]\d{3,}")  # 8.000 and 8,0000, which may well not mean 8


class Wrong(Exception):
    """Its argument is a code that the page words."""


def read(item: Item, texts: list[str], beside: str) -> tuple[list[Answer], str]:
    """The answers that can be read, and a fault or blank.

    `beside` is what stands in the question's second field: her own words, or a unit.
    """
    texts, beside = [text.strip() for text in texts if text.strip()], beside.strip()
    answers: list[Answer] = []
    faults: list[str] = []
    # Whatever can be read is kept beside the fault, since it may be urgent.
    for text in dict.fromkeys(texts) if item.options else texts[: MOST_TYPED_ANSWERS + 1]:
        with _noting(faults, item):
            if item.kind in NUMERIC and not item.options:
                number, unit = _number(item, text)
                answers.append(_number_as_answer(item, number, beside or unit))
                _check_unit(item, unit, beside)
                _check_number(item, number)
            else:
                answers.append(_answer(item, text))
    with _noting(faults, item):
        if beside and item.takes_other:
            answers.append({"valueString": _text(item, beside)})
        _check_together(item, answers)
    return answers, faults[0] if faults else ""


def longest(item: Item) -> int:
    return min(item.max_length or LONGEST_TEXT, LONGEST_TEXT)


def most_answers(item: Item) -> int:
    if not item.repeats:
        return 1
    room = len(item.options) + item.takes_other if item.options else MOST_TYPED_ANSWERS
    return min(item.most or room, room)


def with_unit(number: Number, unit: Option | None) -> Answer:
    coding = unit.answer["valueCoding"] if unit else {}
    # FHIR allows a unit's code only with its system.
    coded = {name: coding[name] for name in ("system", "code") if {"system", "code"} <= {*coding}}
    return {"valueQuantity": {"value": number, **({"unit": unit.label} if unit else {}), **coded}}


@contextmanager
def _noting(faults: list[str], item: Item) -> Iterator[None]:
    try:
        yield
    except (ValidationError, dates.UnreadableDate):
        faults.append(f"bad_{item.kind}")
    except Wrong as wrong:
        faults.append(wrong.args[0])


def _check_together(item: Item, answers: list[Answer]) -> None:
    if len(answers) > 1 and not item.repeats:
        raise Wrong("choice_or_other" if item.takes_other else f"bad_{item.kind}")
    chosen = filter(None, map(item.chosen, answers))
    if len(answers) > 1 and any(option.is_exclusive for option in chosen):
        raise Wrong("exclusive")
    if len(answers) > most_answers(item):
        raise Wrong("too_many")
    if 0 < len(answers) < item.fewest:
        raise Wrong("too_few")


def _answer(item: Item, text: str) -> Answer:
    if item.options:
        return _at(item.options, text, f"bad_{item.kind}").answer
    if item.kind in MOMENTS:
        return _moment(item, text)
    if item.kind == "url":
        address = _text(item, text).translate(SIGNS)
        return {"valueUri": forms.URLField(assume_scheme="https").clean(address)}
    return {"valueString": _text(item, text)}


def _at(options: list[Option], position: str, fault: str) -> Option:
    if option := {str(number): each for number, each in enumerate(options)}.get(position):
        return option
    raise Wrong(fault)


def _number(item: Item, text: str) -> tuple[float, str]:
    """The number with which the text begins, and the unit after it or a blank."""
    text = "".join(
        str(int(sign)) if sign.isdecimal() else sign
        for sign in text[:LONGEST_TEXT].translate(SIGNS)
        if category(sign) != "Cf"  # unseen marks, which come along with a paste
    )
    found = NUMBER_AND_REST.fullmatch(text.strip())
    if found is None:
        raise Wrong(f"bad_{item.kind}")
    sign, digits, unit = found.groups()
    number = float(sign + _without_grouping(item, digits))
    if unit and units.plain(unit) not in units.allowed_for(item):
        raise Wrong("other_unit" if units.is_known(unit) else f"bad_{item.kind}")
    if abs(number) > LARGEST_NUMBER:
        raise Wrong("too_large")
    return number, unit.strip()


def _without_grouping(item: Item, digits: str) -> str:
    """The digits with a decimal point at most. In a whole number, 8,000 can only be 8000."""
    if item.kind == "integer" and IN_THOUSANDS.fullmatch(digits):
        return digits.replace(",", "")
    if item.kind == "integer" and LONG_FRACTION.fullmatch(digits):
        raise Wrong("digits_alone")
    if WITH_EITHER.fullmatch(digits):
        raise Wrong("comma")
    if WITH_POINT.fullmatch(digits):
        return digits.replace(",", "")
    if WITH_COMMA.fullmatch(digits):
        return digits.replace(".", "").replace(",", ".")
    if item.kind == "integer":
        raise Wrong("digits_alone")
    raise Wrong("comma" if "," in digits else f"bad_{item.kind}")


def _number_as_answer(item: Item, number: float, unit: str) -> Answer:
    if item.kind == "quantity":
        return with_unit(plain_number(number), _unit(item, unit))
    if item.kind == "integer" and number.is_integer():
        return {"valueInteger": int(number)}
    return {"valueDecimal": number}


def _unit(item: Item, text: str) -> Option | None:
    """`text` is a position in the question's list of units, or a unit as she spelled it."""
    if len(item.units) > 1:
        spelled = [unit for unit in item.units if units.plain(text) in units.spellings_of(unit)]
        return spelled[0] if len(spelled) == 1 else _at(item.units, text, "unit_required")
    if item.units:
        return item.units[0]
    return Option(label=_text(item, text), answer={"valueCoding": {}}) if text else None


def _check_unit(item: Item, unit: str, beside: str) -> None:
    """A unit after the number must be the one that she gave beside it."""
    chosen = _unit(item, beside) if unit and beside and item.kind == "quantity" else None
    if chosen and units.plain(unit) not in units.spellings_of(chosen):
        raise Wrong("other_unit")


def _check_number(item: Item, number: float) -> None:
    if item.kind == "integer" and not number.is_integer():
        raise Wrong("bad_integer")
    is_low = item.minimum is not None and number < item.minimum
    if is_low or (item.maximum is not None and number > item.maximum):
        raise Wrong("out_of_range")
    exact = Decimal(str(number))
    if item.step and (exact - Decimal(str(item.minimum or 0))) % Decimal(str(item.step)):
        raise Wrong("off_step")
    if item.decimal_places is not None and round(number, item.decimal_places) != number:
        raise Wrong("too_precise")


def _moment(item: Item, text: str) -> Answer:
    if item.kind == "date":
        kind, spelled = "valueDate", dates.read_day(text).isoformat()
    elif item.kind == "time":
        moment = _with_time_of_day(item, f"2000-01-01 {text}")
        kind, spelled = "valueTime", timezone.localtime(moment).time().isoformat("seconds")
    else:
        moment = _with_time_of_day(item, text)
        kind, spelled = "valueDateTime", moment.isoformat(timespec="seconds")
    if item.kind in YEARS and int(spelled[:4]) not in YEARS[item.kind]:
        raise Wrong("bad_year")
    value = comparable({kind: spelled})
    is_early = item.earliest and value < comparable({kind: item.earliest})
    if is_early or (item.latest and value > comparable({kind: item.latest})):
        raise Wrong("out_of_range")
    return {kind: spelled}


def _with_time_of_day(item: Item, text: str) -> datetime:
    """The reader of dates takes a day alone for its midnight, which she did not say."""
    moment = dates.read_time(text)
    if moment is None or (
        moment.time() == time() and not re.search("[:시]", text.translate(SIGNS))
    ):
        raise Wrong(f"bad_{item.kind}")
    return moment


def _text(item: Item, text: str) -> str:
    if "\0" in text or len(text) > longest(item):
        raise Wrong("bad_text" if item.kind == "text" else "bad_string")
    if len(text) < (item.min_length or 0):
        raise Wrong("too_short")
    if item.pattern and not patterns.is_found(item.pattern, text):
        raise Wrong("bad_format")
    return text
