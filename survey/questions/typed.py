"""From what a patient typed for one question to its answers, within its limits."""

from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from survey.questions import patterns
from survey.questions.answers import LARGEST_NUMBER, Answer, Number, comparable, plain_number
from survey.questions.items import MOMENTS, NUMERIC, Item, Option

LONGEST_TEXT = 5000
MOST_TYPED_ANSWERS = 10
DATE_SPELLINGS = ["%Y-%m-%d", "%Y.%m.%d", "%Y/%m/%d", "%Y%m%d", "%Y. %m. %d", "%Y. %m. %d."]
TIME_SPELLINGS = ["%H:%M:%S", "%H:%M:%S.%f", "%H:%M"]  # the same in every language
# A date field turns the year "26" into 0026. Before 1910 zones have offsets that FHIR cannot write.
YEARS = {"date": range(1900, 2200), "dateTime": range(1910, 2200)}


class Wrong(Exception):
    """Its argument is a code that the page words."""


def read(item: Item, texts: list[str], beside: str) -> tuple[list[Answer], str]:
    """The answers that can be read, and a fault or blank.

    `beside` is what stands in the question's second field: her own words, or a unit.
    """
    texts, beside = [text.strip() for text in texts if text.strip()], beside.strip()
    answers, fault = [], ""
    try:
        for text in dict.fromkeys(texts) if item.options else texts[: MOST_TYPED_ANSWERS + 1]:
            answers.append(_answer(item, text, beside))
        if beside and item.takes_other:
            answers.append({"valueString": _text(item, beside)})
        for answer in answers if item.kind in NUMERIC else []:
            _check_number(item, comparable(answer))
        _check_together(item, answers)
    except ValidationError:
        fault = f"bad_{item.kind}"
    except Wrong as wrong:
        fault = wrong.args[0]
    return answers, fault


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


def _answer(item: Item, text: str, beside: str) -> Answer:
    if item.options:
        return _at(item.options, text, f"bad_{item.kind}").answer
    if item.kind == "quantity":
        return with_unit(plain_number(_number(item, text)), _unit(item, beside))
    if item.kind in NUMERIC:
        return {f"value{item.kind.title()}": _number(item, text)}
    if item.kind in MOMENTS:
        return _moment(item, text)
    if item.kind == "url":
        return {"valueUri": forms.URLField(assume_scheme="https").clean(_text(item, text))}
    return {"valueString": _text(item, text)}


def _at(options: list[Option], position: str, fault: str) -> Option:
    if option := {str(number): each for number, each in enumerate(options)}.get(position):
        return option
    raise Wrong(fault)


def _unit(item: Item, text: str) -> Option | None:
    if len(item.units) > 1:
        return _at(item.units, text, "unit_required")
    if item.units:
        return item.units[0]
    return Option(label=_text(item, text), answer={"valueCoding": {}}) if text else None


def _number(item: Item, text: str) -> Any:
    number = (forms.IntegerField() if item.kind == "integer" else forms.FloatField()).clean(text)
    if abs(number) > LARGEST_NUMBER:
        raise Wrong("too_large")
    return number


def _check_number(item: Item, number: Number) -> None:
    is_low = item.minimum is not None and number < item.minimum
    if is_low or (item.maximum is not None and number > item.maximum):
        raise Wrong("out_of_range")
    exact = Decimal(str(number))
    if item.step and (exact - Decimal(str(item.minimum or 0))) % Decimal(str(item.step)):
        raise Wrong("off_step")
    if item.decimal_places is not None and round(number, item.decimal_places) != number:
        raise Wrong("too_precise")


def _moment(item: Item, text: str) -> Answer:
    if item.kind == "time":
        time = forms.TimeField(input_formats=TIME_SPELLINGS).clean(text)
        kind, spelled = "valueTime", time.isoformat("seconds")
    elif item.kind == "date":
        day = forms.DateField(input_formats=DATE_SPELLINGS).clean(text)
        kind, spelled = "valueDate", day.isoformat()
    else:
        moment = forms.DateTimeField(input_formats=["%Y-%m-%d %H:%M"]).clean(text)
        kind, spelled = "valueDateTime", moment.isoformat(timespec="seconds")
    if item.kind in YEARS and int(spelled[:4]) not in YEARS[item.kind]:
        raise Wrong("bad_year")
    value = comparable({kind: spelled})
    is_early = item.earliest and value < comparable({kind: item.earliest})
    if is_early or (item.latest and value > comparable({kind: item.latest})):
        raise Wrong("out_of_range")
    return {kind: spelled}


def _text(item: Item, text: str) -> str:
    text = text.replace("\r\n", "\n")
    if "\0" in text or len(text) > longest(item):
        raise Wrong("bad_text" if item.kind == "text" else "bad_string")
    if len(text) < (item.min_length or 0):
        raise Wrong("too_short")
    if item.pattern and not patterns.is_found(item.pattern, text):
        raise Wrong("bad_format")
    return text
