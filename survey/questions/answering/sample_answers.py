"""Sample answers: to try a file's expressions, and to see whether a blank could change a score."""

from typing import Literal

from survey.questions.answers import Answer, Answers, plain_number
from survey.questions.fhirpath.values import number_as_answer
from survey.questions.items import NUMERIC, Definition, Item

Way = Literal["low", "high", "mixed"]

WAYS: tuple[Way, ...] = ("low", "high", "mixed")
TYPED: dict[str, list[Answer]] = {
    "date": [{"valueDate": "2000-01-01"}, {"valueDate": "2020-06-15"}],
    "dateTime": [{"valueDateTime": f"{day}T09:00:00Z"} for day in ("2000-01-01", "2020-06-15")],
    "time": [{"valueTime": "06:00:00"}, {"valueTime": "22:30:00"}],
    "url": [{"valueUri": "urn:a"}, {"valueUri": "urn:b"}],
}


def for_all(definition: Definition, way: Way) -> Answers:
    """An answer to each question. "mixed" shows what two blanks would hide by cancelling out."""
    if way != "mixed":
        return at_position(definition, 0 if way == "low" else -1)
    numbered = enumerate(_candidates(definition).items(), start=1)
    return {link_id: [each[number % len(each)]] for number, (link_id, each) in numbered}


def with_two_ticks(definition: Definition) -> Answers:
    """The highest answer to each question, or the two highest if it takes several."""
    items = definition.by_link_id()
    ticks = {key: each[-2:] for key, each in _candidates(definition).items() if items[key].repeats}
    return for_all(definition, "high") | ticks


def at_position(definition: Definition, position: int) -> Answers:
    return {key: [each[position % len(each)]] for key, each in _candidates(definition).items()}


def _candidates(definition: Definition) -> Answers:
    return {each.link_id: from_low_to_high(each) for each in definition.asked()}


def from_low_to_high(item: Item) -> list[Answer]:
    if item.options:
        options = [each for each in item.options if each.weight is not None] or item.options
        return [each.answer for each in sorted(options, key=lambda option: option.weight or 0)]
    if item.kind in NUMERIC:
        low = min(1, item.maximum or 1) if item.minimum is None else item.minimum
        high = low + 1000 if item.maximum is None else item.maximum
        return [number_as_answer(item, plain_number(number)) for number in (low, high)]
    return TYPED.get(item.kind, [{"valueString": "1"}, {"valueString": "22"}])
