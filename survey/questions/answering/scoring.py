"""A sheet's `scores` and its total."""

from dataclasses import replace

from survey.questions.answering import sums
from survey.questions.answering.blanks import Rules
from survey.questions.answering.sheet import Sheet, sum_of_weights
from survey.questions.answers import number_in
from survey.questions.items import Definition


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
        sheet.score = sum_of_weights(definition, sheet)
    for completion in sheet.completions:
        note_scores(definition, completion)
    return sheet


def without_doubtful_sum(definition: Definition, sheet: Sheet) -> Sheet:
    """A sum that is in doubt is no score, and neither is what is calculated from it."""
    if not sums.is_in_doubt(definition):
        return sheet
    total, uses = definition.total_item(), Rules(definition).uses
    withheld = {total.link_id} if total and not total.calculation else set()
    while built_on := {key for key, used in uses.items() if used.texts & withheld} - withheld:
        withheld |= built_on
    return replace(
        sheet,
        score=None,
        scores={key: each for key, each in sheet.scores.items() if key not in withheld},
        answers={key: each for key, each in sheet.answers.items() if key not in withheld},
        doubtful=[sheet, *sheet.doubtful],
    )
