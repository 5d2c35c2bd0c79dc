"""The scores of a sheet. One that her blanks could change is absent, never low."""

from survey.questions import made_up
from survey.questions.answers import Answers, number_in
from survey.questions.fhirpath.evaluator import Budget
from survey.questions.fhirpath.scopes import Scopes
from survey.questions.items import Definition, Item
from survey.questions.sheet import Sheet, settled, sum_of_weights

TESTS_OF_PRESENCE = {"exists", "empty", "count", "hasValue"}


def score(definition: Definition, sheet: Sheet, given: Answers, budget: Budget) -> None:
    items, spare = definition.by_link_id(), sheet.spare
    usable = {key: answers for key, answers in given.items() if _counts(items[key], answers)}
    blanks = {key for key in sheet.shown - spare - usable.keys() if items[key].is_asked}
    if blanks and any(item.is_scored or item.calculation for item in items.values()):
        for way in made_up.WAYS:
            completed = made_up.answers(definition, way) | usable
            completion = settled(definition, completed, spare, budget)
            sheet.completions.append(note_scores(definition, completion))
        _withhold_what_blanks_could_change(definition, sheet)
    note_scores(definition, sheet)


def has_rule_for_blanks(calls: set[str]) -> bool:
    """It takes a mean, or it tests for answers and then decides or divides."""
    decides = bool(calls & TESTS_OF_PRESENCE and calls & {"iif", "/"})
    return decides or bool(calls & {"avg", "coalesce"})


def note_scores(definition: Definition, sheet: Sheet) -> Sheet:
    for item in definition.by_link_id().values():
        answers = sheet.answers.get(item.link_id, []) if item.is_computed else []
        if len(answers) == 1 and (number := number_in(answers[0])) is not None:
            sheet.scores[item.link_id] = number
            if item.kind == "integer" and "valueDecimal" in answers[0]:
                del sheet.answers[item.link_id]  # FHIR has no place for it there
    total, rule = definition.total_item(), definition.total_rule
    if total and total.calculation and rule in ("", "own"):
        sheet.score = sheet.scores.get(total.link_id)
    elif rule in ("", "sum"):
        sheet.score = _sum_if_certain(definition, sheet)
    return sheet


def _sum_if_certain(definition: Definition, sheet: Sheet) -> int | float | None:
    """An enableWhenExpression hides a scored question without saying that a blank is the cause."""
    gated = [item for item in definition.by_link_id().values() if item.enabled_if]
    behind = {
        each.link_id for item in gated for each in (item, *item.descendants()) if each.is_scored
    }
    could_show = {key for each in sheet.completions for key in each.shown - sheet.shown}
    return None if behind & could_show else sum_of_weights(definition, sheet)


def _counts(item: Item, answers: list[dict[str, object]]) -> bool:
    """An unweighted option among weighted ones, such as "I'd rather not say", is a blank."""
    chosen = map(item.chosen, answers)
    return not item.is_scored or all(option and option.weight is not None for option in chosen)


def _withhold_what_blanks_could_change(definition: Definition, sheet: Sheet) -> None:
    scopes = Scopes(definition)
    items = definition.by_link_id().values()
    uses = {
        item.link_id: scopes.used_by(item.calculation, item) for item in items if item.calculation
    }
    ruled = {key for key, used in uses.items() if has_rule_for_blanks(used.calls)}
    withheld = {key for key in uses.keys() - ruled if not _is_certain(key, uses[key].calls, sheet)}
    if (total := definition.total_item()) and not total.calculation:
        withheld |= {total.link_id} if _sum_if_certain(definition, sheet) is None else set()
    while built_on := {key for key in ruled - withheld if uses[key].texts & withheld}:
        withheld |= built_on
    for key in withheld:
        sheet.answers.pop(key, None)


def _is_certain(link_id: str, calls: set[str], sheet: Sheet) -> bool:
    outcomes = [each.answers.get(link_id) for each in sheet.completions]
    if not calls & TESTS_OF_PRESENCE:  # a count of her answers is right, though they are few
        outcomes.append(sheet.answers.get(link_id))
    return outcomes[0] is not None and all(outcome == outcomes[0] for outcome in outcomes)
