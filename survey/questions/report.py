"""A version in a few lines, for whoever imports it or opens its form."""

from collections.abc import Iterable, Iterator

from inbox.phrases import joined, phrase
from survey.questions.answers import plain_number
from survey.questions.items import Definition
from survey.questions.urgency import Markable


def describe(definition: Definition, marks: Iterable[str] = ()) -> list[str]:
    items = [item for item in definition.by_link_id().values() if not item.copy_of]
    lines: list[str] = [phrase("Questions: {count}.", count=sum(item.is_asked for item in items))]
    if scored := [item for item in items if item.is_scored]:
        names = ", ".join(item.link_id for item in scored)
        lines.append(phrase("Scored questions: {count} ({items}).", count=len(scored), items=names))
    if calculated := [item.link_id for item in items if item.calculation]:
        lines.append(
            phrase(
                "Calculated by the file's expressions, never asked: {items}.",
                items=", ".join(calculated),
            )
        )
    lines += _about_the_total(definition)
    if languages := definition.translated_into():
        lines.append(phrase("Translations: {languages}.", languages=", ".join(languages)))
    urgent = joined("; ", _marks_in_words(Markable(definition), marks)) or phrase("none")
    return [*lines, phrase("Urgent answers: {marks}.", marks=urgent)]


def _marks_in_words(markable: Markable, marks: Iterable[str]) -> Iterator[str]:
    for mark in filter(markable.has, marks):
        yield phrase("{mark} ({words})", mark=mark, words=markable.words_for(mark))


def _about_the_total(definition: Definition) -> list[str]:
    total, rule, scored = definition.total_item(), definition.total_rule, definition.scored()
    if rule == "none":
        return [phrase("The form has no total score, as was chosen.")]
    if total and total.calculation and rule != "sum":
        return [
            phrase(
                "Item {item} is the total score, which the hospital gets as `score`.",
                item=total.link_id,
            )
        ]
    if rule == "own":
        return [
            phrase(
                "The form has no total score, since the file has its own scoring. For one, "
                "import again, and name its item or choose the sum of the weights."
            )
        ]
    if not scored:
        return [phrase("No option has a weight, so the form has no score.")]
    if total and not total.calculation:
        how = phrase("Item {item} is the total score: computed, never asked.", item=total.link_id)
    else:
        how = phrase("The total is the sum of the weights. If that means nothing, choose no total.")
    return [phrase("Highest total: {total}.", total=plain_number(definition.highest_total())), how]
