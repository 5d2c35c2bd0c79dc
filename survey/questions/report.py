"""A version in a few lines, for whoever imports it or opens its form."""

from survey.questions.answers import plain_number
from survey.questions.items import Definition
from survey.questions.urgency import Markable


def describe(definition: Definition, marks: list[str] | None = None) -> list[str]:
    items = [item for item in definition.by_link_id().values() if not item.copy_of]
    lines = [f"Questions: {sum(item.is_asked for item in items)}."]
    if scored := [item for item in items if item.is_scored]:
        names = ", ".join(item.link_id for item in scored)
        lines.append(f"Scored questions: {len(scored)} ({names}).")
    if calculated := [item.link_id for item in items if item.calculation]:
        lines.append(f"Calculated by the file's expressions, never asked: {', '.join(calculated)}.")
    lines += _about_the_total(definition)
    if languages := definition.translated_into():
        lines.append(f"Translations: {', '.join(languages)}.")
    markable = Markable(definition)
    urgent = [f"{mark} ({markable.words_for(mark)})" for mark in marks or [] if markable.has(mark)]
    return [*lines, f"Urgent answers: {'; '.join(urgent) or 'none'}."]


def _about_the_total(definition: Definition) -> list[str]:
    total, rule, scored = definition.total_item(), definition.total_rule, definition.scored()
    if rule == "none":
        return ["The form has no total score, as was chosen."]
    if total and total.calculation and rule != "sum":
        return [f"Item {total.link_id} is the total score, which the hospital gets as `score`."]
    if rule == "own":
        return [
            "The form has no total score, since the file has its own scoring. For one, import "
            "again, and name its item or choose the sum of the weights."
        ]
    if not scored:
        return ["No option has a weight, so the form has no score."]
    lines = [f"Highest total: {plain_number(definition.highest_total())}."]
    if total and not total.calculation:
        return [*lines, f"Item {total.link_id} is the total score: computed, never asked."]
    return [*lines, "The total is the sum of the weights. If that means nothing, choose no total."]
