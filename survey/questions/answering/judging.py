"""From what a patient typed to a sheet: the answers, what is wrong or blank, and the scores."""

from collections.abc import Iterable
from dataclasses import replace

from survey.questions import typed
from survey.questions.answering import blanks, sums
from survey.questions.answering.sheet import Inputs, Sheet, add_scores, evaluate
from survey.questions.answers import Answer, Answers
from survey.questions.fhirpath.scopes import Scopes
from survey.questions.items import Definition, Item

KEPT_OF_A_REFUSED_TEXT = 10_000  # characters
BESIDE = "-beside"  # ends the name of a question's second field


def field_names(definition: Definition) -> dict[str, str]:
    """The name of each item's field on the page and in a draft, by link id."""
    return {item.link_id: f"q{position}" for position, item in enumerate(definition.all_items())}


def from_fields(
    definition: Definition,
    fields: dict[str, list[str]],
    with_scores: bool = True,
    uncalculated: Iterable[str] = (),
) -> Sheet:
    """Judge the page's fields. Whatever was typed for a hidden question is dropped, wrong or not.

    A sheet with faults is never stored, but it keeps what could be read, which may be urgent.
    The `uncalculated` items get no value.
    """
    names, questions = field_names(definition), definition.asked()
    given: Answers = {}
    faults: dict[str, str] = {}
    for item in questions:
        name = names[item.link_id]
        answers, fault = typed.read(item, fields.get(name, []), fields.get(name + BESIDE, [""])[-1])
        if answers:
            given[item.link_id] = answers
        if fault:
            faults[item.link_id] = fault
    begun = given.keys() | faults.keys()
    inputs = Inputs(
        given,
        spare=_in_spare_repetitions(definition, begun),
        pinned={link_id: [] for link_id in uncalculated},
        scopes=Scopes(definition),
    )
    sheet = _evaluate(definition, inputs, with_scores)
    if any(each.failures for each in (sheet, *sheet.completions)):
        sheet.doubtful = [_evaluate(definition, replace(inputs, is_lenient=True), with_scores)]
    sheet.faults = {link_id: fault for link_id, fault in faults.items() if link_id in sheet.shown}
    sheet.refused_texts = {
        item.link_id: _as_typed(item, names[item.link_id], fields)
        for item in questions
        if item.takes_text and item.link_id in faults
    }
    applying = sheet.shown - sheet.spare
    blank = applying - begun
    sheet.unanswered = [item.link_id for item in questions if item.link_id in blank]
    _check_required(definition.items, sheet, begun=applying & begun, blank=set(sheet.unanswered))
    return _without_doubtful_sum(definition, sheet)


def calculations_that_decide_nothing(definition: Definition) -> set[str]:
    """All calculated items, unless one of them might decide whether a question is asked."""
    items = definition.all_items()
    calculated = {item.link_id for item in items if item.calculation}
    deciding = {condition.question for item in items for condition in item.conditions}
    if calculated & deciding or any(item.enabled_if for item in items):
        return set()
    return calculated


def _as_typed(item: Item, name: str, fields: dict[str, list[str]]) -> list[Answer]:
    texts = fields.get(name + BESIDE if item.options else name, [])
    return [
        {"valueString": text[:KEPT_OF_A_REFUSED_TEXT]} for text in texts[: typed.MOST_TYPED_ANSWERS]
    ]


def _in_spare_repetitions(definition: Definition, begun: set[str]) -> set[str]:
    spare: set[str] = set()
    for group in definition.all_items():
        if group.repetition and not group.required and not group.link_ids_within() & begun:
            spare |= group.link_ids_within()
    return spare


def _evaluate(definition: Definition, inputs: Inputs, with_scores: bool) -> Sheet:
    sheet, given = evaluate(definition, inputs), inputs.given
    if with_scores:
        blanks.leave_out_scores(definition, sheet, inputs)
        add_scores(definition, sheet)
    sheet.set_aside = {link_id: given[link_id] for link_id in given.keys() & sheet.undecided}
    sheet.dropped = {key: given[key] for key in given.keys() - sheet.shown - sheet.undecided}
    return sheet


def _check_required(items: list[Item], sheet: Sheet, begun: set[str], blank: set[str]) -> None:
    """Add a fault for each required blank. In FHIR, an optional group may be left out entirely."""
    for item in items:
        if item.link_id in sheet.failures:  # we cannot tell whether the item applies
            continue
        if item.link_id in blank and item.required:
            sheet.faults[item.link_id] = "required"
        within = item.link_ids_within()
        if item.kind != "group" or item.required or within & begun:
            _check_required(item.items, sheet, begun, blank)
        is_missing = item.kind == "group" and item.required and not within & begun
        if is_missing and not within & sheet.faults.keys():
            blank_within = [link_id for link_id in sheet.unanswered if link_id in within]
            if blank_within:
                sheet.faults[blank_within[0]] = "group_required"


def _without_doubtful_sum(definition: Definition, sheet: Sheet) -> Sheet:
    """Withhold a sum that may not be the instrument's total, and all that is built on it."""
    if not sums.is_in_doubt(definition):
        return sheet
    total, calculated = definition.total_item(), blanks.Calculations(definition)
    withheld = {total.link_id} if total and total.holds_the_sum else set()
    while built_on := calculated.that_name(withheld) - withheld:
        withheld |= built_on
    return replace(
        sheet,
        score=None,
        scores={key: each for key, each in sheet.scores.items() if key not in withheld},
        answers={key: each for key, each in sheet.answers.items() if key not in withheld},
        doubtful=[sheet, *sheet.doubtful],
    )
