"""From what a patient typed to answers: which questions apply, what is wrong, and the score."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from survey.questions.items import Answer, Answers, Definition, Item, plain_number

LONGEST_TEXT = 5000
LARGEST_NUMBER = 2**31 - 1  # FHIR's integer
DATE_SPELLINGS = ["%Y-%m-%d", "%Y.%m.%d", "%Y/%m/%d", "%Y%m%d"]


@dataclass
class Sheet:
    answers: Answers = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # by link id; a key of the page's texts
    shown: set[str] = field(default_factory=set)
    undecided: set[str] = field(default_factory=set)  # hidden only because a question is blank
    score: int | float | None = None


def fill_in(definition: Definition, typed: Callable[[Item], list[str]]) -> Sheet:
    """Whatever was typed for a question that turns out to be hidden is dropped, wrong or not."""
    sheet = Sheet()
    parents = definition.parents()
    for item in definition.in_order_of_dependence():
        parent = parents.get(item.link_id)
        if not _applies(item, parent, sheet):
            if _hangs_on_a_blank(item, parent, sheet):
                sheet.undecided.add(item.link_id)
            continue
        sheet.shown.add(item.link_id)
        if item.is_total and (total := _score(definition, sheet)) is not None:
            kind = "valueInteger" if item.kind == "integer" and total % 1 == 0 else "valueDecimal"
            sheet.answers[item.link_id] = [{kind: total}]
        elif item.is_asked:
            _take(item, [text.strip() for text in typed(item) if text.strip()], sheet)
    for group in definition.by_link_id().values():
        if group.kind == "group" and group.required:
            _require_an_answer_in(group, sheet)
    sheet.score = _score(definition, sheet)
    return sheet


def _applies(item: Item, parent: Item | None, sheet: Sheet) -> bool:
    # FHIR hangs a question's children on its answer, so they need one.
    if parent and parent.link_id not in (sheet.answers if parent.is_asked else sheet.shown):
        return False
    holding = [condition.holds(sheet.answers) for condition in item.conditions]
    return any(holding) if holding and item.any_condition else all(holding)


def _hangs_on_a_blank(item: Item, parent: Item | None, sheet: Sheet) -> bool:
    gates = {each.question for each in item.conditions if each.operator != "exists"}
    gates |= {parent.link_id} if parent and parent.is_asked else set()
    blank = (sheet.shown - sheet.answers.keys()) | sheet.undecided
    return bool(gates & blank) or (parent is not None and parent.link_id in sheet.undecided)


def _take(item: Item, texts: list[str], sheet: Sheet) -> None:
    texts = list(dict.fromkeys(texts))
    try:
        if len(texts) > 1 and not item.repeats:
            raise ValidationError("")
        if texts:
            sheet.answers[item.link_id] = [_answer(item, text) for text in texts]
        elif item.required:
            sheet.faults[item.link_id] = "required"
    except ValidationError as error:
        codes = {each.code for each in error.error_list}
        out_of_range = codes & {"min_value", "max_value"}
        sheet.faults[item.link_id] = "out_of_range" if out_of_range else f"bad_{item.kind}"


def _answer(item: Item, text: str) -> Answer:
    if item.options:
        positions = [(str(position), "") for position in range(len(item.options))]
        return item.options[int(forms.ChoiceField(choices=positions).clean(text))].answer
    lowest, highest = bounds(item)
    limits: dict[str, Any] = {"min_value": lowest, "max_value": highest}
    match item.kind:
        case "integer":
            return {"valueInteger": forms.IntegerField(**limits).clean(text)}
        case "decimal":
            return {"valueDecimal": forms.FloatField(**limits).clean(text)}
        case "date":
            return {
                "valueDate": forms.DateField(input_formats=DATE_SPELLINGS).clean(text).isoformat()
            }
        case "time":
            return {"valueTime": forms.TimeField().clean(text).isoformat("seconds")}
        case "dateTime":
            moment: datetime = forms.DateTimeField(input_formats=["%Y-%m-%d %H:%M"]).clean(text)
            if moment.year < 1910:  # older zones have offsets in seconds, which FHIR cannot write
                raise ValidationError("")
            return {"valueDateTime": moment.isoformat(timespec="seconds")}
    text = text.replace("\r\n", "\n")
    return {"valueString": forms.CharField(max_length=longest(item)).clean(text)}


def bounds(item: Item) -> tuple[int | float, int | float]:
    return (
        -LARGEST_NUMBER if item.minimum is None else plain_number(item.minimum),
        LARGEST_NUMBER if item.maximum is None else plain_number(item.maximum),
    )


def longest(item: Item) -> int:
    return min(item.max_length or LONGEST_TEXT, LONGEST_TEXT)


def _require_an_answer_in(group: Item, sheet: Sheet) -> None:
    asked = [each.link_id for each in group.descendants() if each.is_asked]
    asked = [link_id for link_id in asked if link_id in sheet.shown]
    if asked and not any(link_id in sheet.answers or link_id in sheet.faults for link_id in asked):
        sheet.faults[asked[0]] = "group_required"


def _score(definition: Definition, sheet: Sheet) -> int | float | None:
    """None rather than a low score, if a scored question that was asked has no weighted answer."""
    weights: list[float] = []
    for item in definition.scored():
        if item.link_id not in sheet.shown | sheet.undecided:
            continue
        chosen = [item.option_for(answer) for answer in sheet.answers.get(item.link_id, [])]
        weighted = [option.weight for option in chosen if option and option.weight is not None]
        if not chosen or len(weighted) < len(chosen):
            return None
        weights += weighted
    return plain_number(sum(weights)) if weights else None
