"""Which way is worse for each of a version's numbers. Only its marks can say."""

from collections import defaultdict
from collections.abc import Iterable

from survey.questions.items import Definition
from survey.questions.marks.urgency import TOTAL, Markable, value_of

HIGHER_IS_WORSE, LOWER_IS_WORSE = 1, -1


def find(definition: Definition, marks: Iterable[str]) -> dict[str, int]:
    """Leave out a number that has no mark, or marks that point both ways."""
    markable = Markable(definition)
    marks = list(filter(markable.has, marks))
    said: dict[str, set[int]] = defaultdict(set)
    for mark in marks:
        if threshold := markable.threshold(mark):
            is_rise = threshold.operator.startswith(">")
            said[threshold.name].add(HIGHER_IS_WORSE if is_rise else LOWER_IS_WORSE)
        elif direction := _direction_of_option(markable, mark, marks):
            said[markable.question_of(mark)].add(direction)

    # In a plain sum, the total and its questions all point the same way.
    if definition.sums_weights() and not definition.calculated_total():
        names = [TOTAL, *(item.id_in_file for item in definition.addends())]
        shared = {direction for name in names for direction in said.get(name, ())}
        for name in names:
            said.setdefault(name, shared)
    return {name: min(each) for name, each in said.items() if len(each) == 1}


def _direction_of_option(markable: Markable, mark: str, marks: list[str]) -> int | None:
    """A marked option points away from all its question's options that are not marked."""
    item, option = markable.options[mark]
    own = value_of(item, option.answer)
    calm = [
        value
        for key, (other_item, other) in markable.options.items()
        if other_item is item and key not in marks
        if (value := value_of(item, other.answer)) is not None
    ]
    if own is None or not calm or min(calm) <= own <= max(calm):
        return None
    return HIGHER_IS_WORSE if own > max(calm) else LOWER_IS_WORSE
