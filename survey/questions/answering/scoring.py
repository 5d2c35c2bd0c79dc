"""A sheet's `scores` and its total."""

from dataclasses import replace

from survey.questions.answering import sums
from survey.questions.answering.blanks import Calculations
from survey.questions.answering.sheet import Sheet, sum_of_weights
from survey.questions.answers import number_in
from survey.questions.items import Definition


def add_scores(definition: Definition, sheet: Sheet) -> Sheet:
    for item in definition.all_items():
        answers = sheet.answers.get(item.link_id, []) if item.is_computed else []
        if len(answers) == 1 and (number := number_in(answers[0])) is not None:
            sheet.scores[item.link_id] = number
            if item.kind == "integer" and "valueDecimal" in answers[0]:
                del sheet.answers[item.link_id]  # FHIR allows no fraction in an integer item
    if total := definition.calculated_total():
        sheet.score = sheet.scores.get(total.link_id)
    elif definition.total_rule in ("", "sum"):
        sheet.score = sum_of_weights(definition, sheet)
    for completion in sheet.completions:
        add_scores(definition, completion)
    return sheet


def without_doubtful_sum(definition: Definition, sheet: Sheet) -> Sheet:
    """Withhold a sum that may not be the instrument's total, and all that is built on it."""
    if not sums.is_in_doubt(definition):
        return sheet
    total, calculated = definition.total_item(), Calculations(definition)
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
