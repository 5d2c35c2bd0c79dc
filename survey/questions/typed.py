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
from survey.questions.answers import LARGEST_NUMBER, Answer, Number, comparable_value, plain_number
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


class BadAnswer(Exception):
    """The argument is a fault's code, which the page words."""


def read(item: Item, texts: list[str], beside: str) -> tuple[list[Answer], str]:
    """Return the answers that can be read, and the code of the first fault or a blank.

    `beside` is what stands in the question's second field: the patient's own words, or a unit.
    """
    texts, beside = [text.strip() for text in texts if text.strip()], beside.strip()
    if not texts and not beside:
        return [], ""
    answers: list[Answer] = []
    faults: list[str] = []
    # A tick counts once. One typed answer too many is enough to show the fault.
    texts = list(dict.fromkeys(texts)) if item.options else texts[: MOST_TYPED_ANSWERS + 1]
    for text in texts:  # what can be read is kept beside a fault, since it may be urgent
        with _collecting(faults, item):
            if item.kind in NUMERIC and not item.options:
                number, unit = _read_number(item, text)
                answers.append(_number_as_answer(item, number, beside or unit))
                _check_unit(item, unit, beside)
                _check_number(item, number)
            else:
                answers.append(_read_answer(item, text))
    with _collecting(faults, item):
        if beside and item.takes_other:
            answers.append({"valueString": _checked_text(item, beside)})
        _check_combination(item, answers)
    return answers, faults[0] if faults else ""


def max_text_length(item: Item) -> int:
    return min(item.max_length or LONGEST_TEXT, LONGEST_TEXT)


def most_answers(item: Item) -> int:
    if not item.repeats:
        return 1
    choices = len(item.options) + 1 if item.takes_other else len(item.options)
    possible = choices if item.options else MOST_TYPED_ANSWERS
    return min(item.most or possible, possible)


def with_unit(number: Number, unit: Option | None) -> Answer:
    quantity: dict[str, object] = {"value": number}
    if unit:
        quantity["unit"] = unit.label
        coding = unit.answer["valueCoding"]
        if "system" in coding and "code" in coding:  # FHIR allows a code only with its system
            quantity |= {"system": coding["system"], "code": coding["code"]}
    return {"valueQuantity": quantity}


@contextmanager
def _collecting(faults: list[str], item: Item) -> Iterator[None]:
    try:
        yield
    except (ValidationError, dates.UnreadableDate):
        faults.append(f"bad_{item.kind}")
    except BadAnswer as fault:
        faults.append(fault.args[0])


def _check_combination(item: Item, answers: list[Answer]) -> None:
    if len(answers) > 1 and not item.repeats:
        raise BadAnswer("choice_or_other" if item.takes_other else f"bad_{item.kind}")
    chosen = filter(None, map(item.chosen, answers))
    if len(answers) > 1 and any(option.is_exclusive for option in chosen):
        raise BadAnswer("exclusive")
    if len(answers) > most_answers(item):
        raise BadAnswer("too_many")
    if 0 < len(answers) < item.fewest:
        raise BadAnswer("too_few")


def _read_answer(item: Item, text: str) -> Answer:
    if item.options:
        return _option_at(item.options, text, f"bad_{item.kind}").answer
    if item.kind in MOMENTS:
        return _read_moment(item, text)
    if item.kind == "url":
        address = _checked_text(item, text).translate(SIGNS)
        return {"valueUri": forms.URLField(assume_scheme="https").clean(address)}
    return {"valueString": _checked_text(item, text)}


def _option_at(options: list[Option], position: str, fault: str) -> Option:
    if option := {str(number): each for number, each in enumerate(options)}.get(position):
        return option
    raise BadAnswer(fault)


def _read_number(item: Item, text: str) -> tuple[float, str]:
    """The number with which the text begins, and the unit after it or a blank."""
    text = "".join(
        str(int(sign)) if sign.isdecimal() else sign
        for sign in text[:LONGEST_TEXT].translate(SIGNS)
        if category(sign) != "Cf"  # invisible marks, which come along with a paste
    )
    found = NUMBER_AND_REST.fullmatch(text.strip())
    if found is None:
        raise BadAnswer(f"bad_{item.kind}")
    sign, digits, unit = found.groups()
    number = float(sign + _without_grouping(item, digits))
    if unit and units.plain(unit) not in units.allowed_for(item):
        raise BadAnswer("other_unit" if units.is_known(unit) else f"bad_{item.kind}")
    if abs(number) > LARGEST_NUMBER:
        raise BadAnswer("too_large")
    return number, unit.strip()


def _without_grouping(item: Item, digits: str) -> str:
    """The digits with a decimal point at most. In a whole number, 8,000 can only be 8000."""
    if item.kind == "integer" and IN_THOUSANDS.fullmatch(digits):
        return digits.replace(",", "")
    if item.kind == "integer" and LONG_FRACTION.fullmatch(digits):
        raise BadAnswer("digits_alone")
    if WITH_EITHER.fullmatch(digits):
        raise BadAnswer("comma")
    if WITH_POINT.fullmatch(digits):
        return digits.replace(",", "")
    if WITH_COMMA.fullmatch(digits):
        return digits.replace(".", "").replace(",", ".")
    if item.kind == "integer":
        raise BadAnswer("digits_alone")
    raise BadAnswer("comma" if "," in digits else f"bad_{item.kind}")


def _number_as_answer(item: Item, number: float, unit: str) -> Answer:
    if item.kind == "quantity":
        return with_unit(plain_number(number), _unit(item, unit))
    if item.kind == "integer" and number.is_integer():
        return {"valueInteger": int(number)}
    return {"valueDecimal": number}


def _unit(item: Item, text: str) -> Option | None:
    """Find the unit by its position in the question's list, or by the patient's spelling."""
    if len(item.units) > 1:
        spelled = [unit for unit in item.units if units.plain(text) in units.spellings_of(unit)]
        return spelled[0] if len(spelled) == 1 else _option_at(item.units, text, "unit_required")
    if item.units:
        return item.units[0]
    return Option(label=_checked_text(item, text), answer={"valueCoding": {}}) if text else None


def _check_unit(item: Item, unit: str, beside: str) -> None:
    """Refuse a unit after the number that differs from the unit in the second field."""
    chosen = _unit(item, beside) if unit and beside and item.kind == "quantity" else None
    if chosen and units.plain(unit) not in units.spellings_of(chosen):
        raise BadAnswer("other_unit")


def _check_number(item: Item, number: float) -> None:
    if item.kind == "integer" and not number.is_integer():
        raise BadAnswer("bad_integer")
    is_low = item.minimum is not None and number < item.minimum
    if is_low or (item.maximum is not None and number > item.maximum):
        raise BadAnswer("out_of_range")
    exact = Decimal(str(number))
    if item.step and (exact - Decimal(str(item.minimum or 0))) % Decimal(str(item.step)):
        raise BadAnswer("off_step")
    if item.decimal_places is not None and round(number, item.decimal_places) != number:
        raise BadAnswer("too_precise")


def _read_moment(item: Item, text: str) -> Answer:
    if item.kind == "date":
        kind, spelled = "valueDate", dates.read_day(text).isoformat()
    elif item.kind == "time":
        moment = _with_time_of_day(item, f"2000-01-01 {text}")
        kind, spelled = "valueTime", timezone.localtime(moment).time().isoformat("seconds")
    else:
        moment = _with_time_of_day(item, text)
        kind, spelled = "valueDateTime", moment.isoformat(timespec="seconds")
    if item.kind in YEARS and int(spelled[:4]) not in YEARS[item.kind]:
        raise BadAnswer("bad_year")
    value = comparable_value({kind: spelled})
    is_early = item.earliest and value < comparable_value({kind: item.earliest})
    if is_early or (item.latest and value > comparable_value({kind: item.latest})):
        raise BadAnswer("out_of_range")
    return {kind: spelled}


def _with_time_of_day(item: Item, text: str) -> datetime:
    """Read a date and time. A day alone is refused, and not taken to mean its midnight."""
    moment = dates.read_time(text)
    names_an_hour = re.search("[:시]", text.translate(SIGNS))
    if moment is None or (moment.time() == time() and not names_an_hour):
        raise BadAnswer(f"bad_{item.kind}")
    return moment


def _checked_text(item: Item, text: str) -> str:
    if "\0" in text or len(text) > max_text_length(item):
        raise BadAnswer("bad_text" if item.kind == "text" else "bad_string")
    if len(text) < (item.min_length or 0):
        raise BadAnswer("too_short")
    if item.pattern and not patterns.is_found(item.pattern, text):
        raise BadAnswer("bad_format")
    return text
