"""What repeats is laid out as copies, so that every question on the page has one link id."""

from inbox.phrases import counted, phrase
from survey.questions.importing.context import Context
from survey.questions.importing.faults import UnusableQuestionnaire, about
from survey.questions.items import Item, Option

TIMES = 10
TIMES_AROUND_COPIES = 4
MAX_ITEMS_LAID_OUT = 2000


def lay_out(items: list[Item], context: Context) -> list[Item]:
    result = []
    for item in items:
        item.items = lay_out(item.items, context)
        if item.repeats and item.is_asked:
            item.items = [
                each for child in item.items for each in _follow_ups(item, child, context)
            ]
        is_repeating = item.kind == "group" and item.repeats and item.fixed is None
        result += _repetitions(item, context) if is_repeating else [item]
    _check_size(item_count=sum(map(_size, result)), near=items)
    return result


def _repetitions(group: Item, context: Context) -> list[Item]:
    limit = TIMES_AROUND_COPIES if any(each.copy_of for each in group.descendants()) else TIMES
    times = max(min(group.most or limit, limit), group.fewest)
    if times != group.most:
        context.remark(
            group.link_id,
            counted(
                "it can be filled in up to {count} time",
                "it can be filled in up to {count} times",
                times,
            ),
        )
    _check_size(times * _size(group), [group])
    copies = [_copy(group, f"{_unused_sign('#', group)}{number + 1}") for number in range(1, times)]
    for number, copy in enumerate(copies, 1):
        copy.repetition = number
        copy.required = number < group.fewest
    return [group, *copies]


def _follow_ups(question: Item, child: Item, context: Context) -> list[Item]:
    """Copy a repeating question's child for each option, unless its enableWhen names one."""
    names_an_option = any(
        each.question == question.link_id and each.operator == "=" for each in child.conditions
    )
    if child.kind == "display" or names_an_option or child.enabled_if:
        return [child]
    if not question.options or question.takes_other:
        context.remark(
            child.link_id,
            phrase(
                "it is asked once, and not for each answer to {question}", question=question.link_id
            ),
        )
        return [child]
    _check_size(len(question.options) * _size(child), [question])
    return [_copy_under(child, option, number) for number, option in enumerate(question.options)]


def _copy_under(child: Item, option: Option, number: int) -> Item:
    copy = _copy(child, f"{_unused_sign('@', child)}{number + 1}" if number else "")
    copy.under = option.answer
    return copy


def _unused_sign(sign: str, item: Item) -> str:
    """Repeat the sign until no copy within the item has it, so that link ids stay unique."""
    suffixes = (each.link_id.removeprefix(each.id_in_file) for each in item.descendants())
    return _unused_sign(sign + sign[0], item) if any(sign in each for each in suffixes) else sign


def _copy(item: Item, suffix: str) -> Item:
    """Copy the item with new link ids. Conditions on questions within it follow the copy."""
    copy = item.model_copy(deep=True)
    parts = [copy, *copy.descendants()] if suffix else []
    inside = {part.link_id for part in parts}
    for part in parts:
        part.copy_of = part.id_in_file
        part.link_id += suffix
        part.is_total = False
        for condition in part.conditions:
            if condition.question in inside:
                condition.question += suffix
    return copy


def _size(item: Item) -> int:
    return 1 + len(item.descendants())


def _check_size(item_count: int, near: list[Item]) -> None:
    if item_count > MAX_ITEMS_LAID_OUT:
        fault = phrase(
            "with its repetitions, the form is past the limit of {most} items. Give what "
            "repeats a maxOccurs",
            most=f"{MAX_ITEMS_LAID_OUT:,}",
        )
        raise UnusableQuestionnaire(about([near[-1].link_id], fault))
