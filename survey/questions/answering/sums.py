"""Whether the sum of a form's weights may stand as its total."""

from collections import Counter

from survey.questions.answers import comparable, plain_number
from survey.questions.items import NUMERIC, Definition, Item

SHORTEST_SCALE = 5  # questions with the same options, as the WHO-5 has


def is_assumed(definition: Definition) -> bool:
    """Neither the file nor its importer has said that the weights are summed."""
    is_unspoken = not definition.total_rule and definition.total_item() is None
    return is_unspoken and definition.sums_weights()


def is_in_doubt(definition: Definition) -> bool:
    """There is a sign that the instrument's total is not the sum of all weights.

    The sum is then withheld, until somebody names the questions that it adds up.
    """
    if definition.summed or not definition.sums_weights():
        return False
    if definition.is_total_unconfirmed or forgotten(definition):
        return True
    if len({_answer_list(item) for item in definition.scored()}) == 1:
        return False
    items, total = definition.by_link_id().values(), definition.total_item()
    if any(item.kind in NUMERIC and item.fixed == [] for item in items):
        return True  # a number that the file computes in a way that we cannot read
    if total is None:
        return is_assumed(definition) and _has_strays_after_a_scale(definition)
    if total.calculation:
        return False
    return bool(strays(definition)) or any(map(lacks_weights, items))


def strays(definition: Definition) -> list[Item]:
    """The summed questions with other options than most have, as the tenth of a PHQ-9 has."""
    addends = _original_addends(definition)
    for usual, count in Counter(map(_answer_list, addends)).items():
        if count > len(addends) / 2:
            return [item for item in addends if _answer_list(item) != usual]
    return []


def forgotten(definition: Definition) -> list[Item]:
    """The questions without weights whose codes are the weights of a summed question.

    Some IPSS files code the seventh question 0 to 5, and give weights only to the other six.
    Two options are no such sign, since any yes or no may be coded 0 and 1.
    """
    scales = {_weights(item) for item in definition.addends()}
    unweighted = filter(lacks_weights, definition.by_link_id().values())
    return [item for item in unweighted if len(item.options) > 2 and _codes(item) in scales]


def lacks_weights(item: Item) -> bool:
    """A question that might count towards a total, but that a sum must leave out."""
    return item.is_asked and not item.is_scored and (bool(item.options) or item.kind in NUMERIC)


def _has_strays_after_a_scale(definition: Definition) -> bool:
    """As a PHQ-9 or a GAD-7 ends with a question that does not count. An AUDIT begins with some."""
    addends, others = _original_addends(definition), strays(definition)
    length = len(addends) - len(others)
    return bool(others) and length >= SHORTEST_SCALE and addends[length:] == others


def _original_addends(definition: Definition) -> list[Item]:
    return [item for item in definition.addends() if not item.copy_of]


def _answer_list(item: Item) -> frozenset[str]:
    return frozenset(option.label.casefold().strip() for option in item.options)


def _weights(item: Item) -> frozenset[str]:
    weights = (option.weight for option in item.options)
    return frozenset(str(plain_number(weight)) for weight in weights if weight is not None)


def _codes(item: Item) -> frozenset[str]:
    return frozenset(str(comparable(option.answer)) for option in item.options)
