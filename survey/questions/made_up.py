"""Made-up answers: to try a file's expressions, and to see whether a blank could change a score."""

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


def answers(definition: Definition, way: Way) -> Answers:
    """One for each question. "mixed" shows what two blanks would hide by cancelling out."""
    asked = (item for item in definition.by_link_id().values() if item.is_asked)
    made_up = {}
    for position, item in enumerate(asked):
        rising = _from_low_to_high(item)
        chosen = {"low": 0, "high": -1, "mixed": (position + 1) % len(rising)}[way]
        made_up[item.link_id] = [rising[chosen]]
    return made_up


def _from_low_to_high(item: Item) -> list[Answer]:
    if item.options:
        options = [each for each in item.options if each.weight is not None] or item.options
        return [each.answer for each in sorted(options, key=lambda option: option.weight or 0)]
    if item.kind in NUMERIC:
        low = min(1, item.maximum or 1) if item.minimum is None else item.minimum
        high = low + 100 if item.maximum is None else item.maximum
        return [number_as_answer(item, plain_number(number)) for number in (low, high)]
    return TYPED.get(item.kind, [{"valueString": "1"}, {"valueString": "22"}])
