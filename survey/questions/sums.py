"""Whether the sum of a form's weights may stand as its total."""

from collections import Counter

from survey.questions.items import NUMERIC, Definition, Item


def is_in_doubt(definition: Definition) -> bool:
    """The file has a total of its own, and there is a sign that it is not the sum of all weights.

    The sum is then withheld, until somebody names the questions that it adds up.
    """
    if definition.summed or not definition.sums_weights():
        return False
    if definition.is_total_unconfirmed:
        return True
    if len({_answer_list(item) for item in definition.scored()}) == 1:
        return False
    items, total = definition.by_link_id().values(), definition.total_item()
    if any(item.kind in NUMERIC and item.fixed == [] for item in items):
        return True  # a number that the file computes in a way that we cannot read
    if total is None or total.calculation:
        return False
    return bool(strays(definition)) or any(map(lacks_weights, items))


def strays(definition: Definition) -> list[Item]:
    """The summed questions with other options than most have, as the tenth of a PHQ-9 has."""
    addends = [item for item in definition.addends() if not item.copy_of]
    for usual, count in Counter(map(_answer_list, addends)).items():
        if count > len(addends) / 2:
            return [item for item in addends if _answer_list(item) != usual]
    return []


def lacks_weights(item: Item) -> bool:
    """A question that might count towards a total, but that a sum must leave out."""
    return item.is_asked and not item.is_scored and (bool(item.options) or item.kind in NUMERIC)


def _answer_list(item: Item) -> frozenset[str]:
    return frozenset(option.label.casefold().strip() for option in item.options)
