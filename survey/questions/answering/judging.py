"""From what a patient typed to a sheet: her answers, what is wrong or blank, and the scores."""

from collections.abc import Callable
from dataclasses import replace

from survey.questions import typed
from survey.questions.answering import blanks, scoring
from survey.questions.answering.sheet import Premises, Sheet, settled
from survey.questions.answers import Answers
from survey.questions.items import Definition, Item

BESIDE = "-beside"  # ends the name of a question's second field


def field_names(definition: Definition) -> dict[str, str]:
    """By link id: the names under which the page posts, and a draft keeps, what she typed."""
    return {link_id: f"q{position}" for position, link_id in enumerate(definition.by_link_id())}


def from_fields(
    definition: Definition, fields: dict[str, list[str]], with_scores: bool = True
) -> Sheet:
    names = field_names(definition)
    return fill_in(
        definition,
        lambda item: fields.get(names[item.link_id], []),
        lambda item: fields.get(names[item.link_id] + BESIDE, [""])[-1],
        with_scores,
    )


def fill_in(
    definition: Definition,
    texts_of: Callable[[Item], list[str]],
    text_beside: Callable[[Item], str] = lambda item: "",
    with_scores: bool = True,
) -> Sheet:
    """Whatever was typed for a question that turns out to be hidden is dropped, wrong or not.

    A sheet with faults is never stored. It keeps what could be read, which may be urgent.
    """
    items = definition.by_link_id()
    given: Answers = {}
    faults: dict[str, str] = {}
    for link_id, item in items.items():
        if item.is_asked:
            answers, fault = typed.read(item, texts_of(item), text_beside(item))
            given |= {link_id: answers} if answers else {}
            faults |= {link_id: fault} if fault else {}
    begun = given.keys() | faults.keys()
    spare = {
        link_id
        for group in items.values()
        if group.repetition and not group.required and not _within(group) & begun
        for link_id in _within(group)
    }
    premises = Premises(given, spare)
    sheet = _worked_out(definition, premises, with_scores)
    if any(each.failures for each in (sheet, *sheet.completions)):
        sheet.doubtful = [_worked_out(definition, replace(premises, is_lenient=True), with_scores)]
    sheet.faults = {link_id: fault for link_id, fault in faults.items() if link_id in sheet.shown}
    applying = sheet.shown - spare
    asked = [key for key, item in items.items() if item.is_asked and key in applying]
    sheet.unanswered = [link_id for link_id in asked if link_id not in begun]
    _require(definition.items, sheet, begun=set(asked) & begun, blank=set(sheet.unanswered))
    return scoring.without_doubtful_sum(definition, sheet)


def _worked_out(definition: Definition, premises: Premises, with_scores: bool) -> Sheet:
    sheet, given = settled(definition, premises), premises.given
    if with_scores:
        blanks.withhold(definition, sheet, premises)
        scoring.note_scores(definition, sheet)
    sheet.set_aside = {link_id: given[link_id] for link_id in given.keys() & sheet.undecided}
    sheet.dropped = {key: given[key] for key in given.keys() - sheet.shown - sheet.undecided}
    return sheet


def _require(items: list[Item], sheet: Sheet, begun: set[str], blank: set[str]) -> None:
    """In FHIR a group that is not required may be left out whole, with its required questions."""
    for item in items:
        if item.link_id in sheet.failures:  # we cannot tell whether it applies to her
            continue
        if item.link_id in blank and item.required:
            sheet.faults[item.link_id] = "required"
        within = _within(item)
        if item.kind != "group" or item.required or within & begun:
            _require(item.items, sheet, begun, blank)
        if item.kind == "group" and item.required and not within & (begun | sheet.faults.keys()):
            first = [link_id for link_id in sheet.unanswered if link_id in within][:1]
            sheet.faults |= dict.fromkeys(first, "group_required")


def _within(item: Item) -> set[str]:
    return {each.link_id for each in item.descendants()}
