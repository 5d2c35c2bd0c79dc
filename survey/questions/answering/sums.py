"""Whether the sum of a form's weights may stand as its total."""

from collections import Counter

from survey.questions.answers import comparable_value, plain_number
from survey.questions.items import NUMERIC, Definition, Item

SHORTEST_SCALE = 5  # questions with the same options, as the WHO-5 has


def is_assumed(definition: Definition) -> bool:
    """Whether the weights are summed although neither the file nor an operator has said so."""
    is_unspoken = not definition.total_rule and definition.total_item() is None
    return is_unspoken and definition.sums_weights()


def is_in_doubt(definition: Definition) -> bool:
    """Whether the file looks as if its total leaves out a weighted question, or needs another.

    The sum is then withheld, until an operator names the questions that it adds up.
    """
    if definition.summed or not definition.sums_weights():
        return False
    if definition.is_total_unconfirmed or missing_their_weights(definition):
        return True
    if len({_labels(item) for item in definition.scored()}) == 1:
        return False
    items, total = definition.all_items(), definition.total_item()
    if any(item.kind in NUMERIC and item.fixed == [] for item in items):
        return True  # the file computes a number in a way that we cannot read
    if total and total.holds_the_sum:
        return bool(unlike_the_rest(definition)) or any(map(lacks_weights, items))
    return is_assumed(definition) and _has_others_after_a_scale(definition)


def unlike_the_rest(definition: Definition) -> list[Item]:
    """The summed questions with other options than most have, as the tenth of a PHQ-9 has."""
    addends = _original_addends(definition)
    for usual, count in Counter(map(_labels, addends)).items():
        if count > len(addends) / 2:
            return [item for item in addends if _labels(item) != usual]
    return []


def missing_their_weights(definition: Definition) -> list[Item]:
    """The questions without weights whose codes are the weights of a summed question.

    Some IPSS files code the seventh question 0 to 5, and give weights only to the other six.
    Two options are no such sign, since any yes or no may be coded 0 and 1.
    """
    scales = {_weights(item) for item in definition.addends()}
    unweighted = filter(lacks_weights, definition.all_items())
    return [item for item in unweighted if len(item.options) > 2 and _codes(item) in scales]


def lacks_weights(item: Item) -> bool:
    """Whether the item is a question that might count towards a total, but has no weights."""
    return item.is_asked and not item.is_scored and (bool(item.options) or item.kind in NUMERIC)


def _has_others_after_a_scale(definition: Definition) -> bool:
    """A PHQ-9 or GAD-7 ends with an odd question that does not count. An AUDIT's come first."""
    addends, others = _original_addends(definition), unlike_the_rest(definition)
    length = len(addends) - len(others)
    return bool(others) and length >= SHORTEST_SCALE and addends[length:] == others


def _original_addends(definition: Definition) -> list[Item]:
    return [item for item in definition.addends() if not item.copy_of]


def _labels(item: Item) -> frozenset[str]:
    return frozenset(option.label.casefold().strip() for option in item.options)


def _weights(item: Item) -> frozenset[str]:
    return frozenset(str(plain_number(weight)) for weight in item.weights)


def _codes(item: Item) -> frozenset[str]:
    return frozenset(str(comparable_value(option.answer)) for option in item.options)
