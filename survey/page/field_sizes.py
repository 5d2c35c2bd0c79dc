"""How much a draft takes for one field of the page, so that a link cannot fill the database."""

from survey.questions import typed
from survey.questions.items import Item

LONGEST_OTHER = 200  # characters of a number, a date, or an option's position
KINDS_OF_TEXT = ("string", "text", "url")


def longest(item: Item | None, is_beside: bool = False) -> int:
    """The most characters in one value. `item` is None for a consent.

    The question's own limit is left to Send, so that a saved answer can be shortened later.
    """
    if item is None or not item.is_asked:
        return LONGEST_OTHER
    is_text = item.takes_other if is_beside else item.kind in KINDS_OF_TEXT
    return typed.LONGEST_TEXT if is_text else LONGEST_OTHER


def fits(values: list[str], item: Item | None, is_beside: bool) -> bool:
    """Whether the page has a box or an option for each value, and no value is too long."""
    boxes = 1
    if item is not None and not is_beside:
        boxes = len(item.options) or typed.most_answers(item)
    return len(values) <= boxes and all(len(each) <= longest(item, is_beside) for each in values)
