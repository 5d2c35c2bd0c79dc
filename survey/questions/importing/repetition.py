"""What repeats is laid out as copies, so that every question on the page has one link id."""

from inbox.phrases import counted, phrase
from survey.questions.importing.faults import Remarks, UnusableQuestionnaire, about
from survey.questions.items import Item, Option

TIMES = 10
TIMES_AROUND_COPIES = 4
MAX_ITEMS_LAID_OUT = 2000


def laid_out(items: list[Item], remarks: Remarks) -> list[Item]:
    result = []
    for item in items:
        item.items = laid_out(item.items, remarks)
        if item.repeats and item.is_asked:
            item.items = [
                each for child in item.items for each in _follow_ups(item, child, remarks)
            ]
        is_repeating = item.kind == "group" and item.repeats and item.fixed is None
        result += _repetitions(item, remarks) if is_repeating else [item]
    _require_room(item_count=sum(map(_size, result)), near=items)
    return result


def _repetitions(group: Item, remarks: Remarks) -> list[Item]:
    room = TIMES_AROUND_COPIES if any(each.copy_of for each in group.descendants()) else TIMES
    times = max(min(group.most or room, room), group.fewest)
    if times != group.most:
        remarks.add(
            group.link_id,
            counted(
                "it can be filled in up to {count} time",
                "it can be filled in up to {count} times",
                times,
            ),
        )
    _require_room(times * _size(group), [group])
    copies = [_copy(group, f"{_own_sign('#', group)}{number + 1}") for number in range(1, times)]
    for number, copy in enumerate(copies, 1):
        copy.repetition, copy.required = number, number < group.fewest
    return [group, *copies]


def _follow_ups(question: Item, child: Item, remarks: Remarks) -> list[Item]:
    """FHIR asks what hangs on a repeating question for each answer, unless it names its own."""
    names_its_own = any(
        each.question == question.link_id and each.operator == "=" for each in child.conditions
    )
    if child.kind == "display" or names_its_own or child.enabled_if:
        return [child]
    if not question.options or question.takes_other:
        remarks.add(
            child.link_id,
            phrase(
                "it is asked once, and not for each answer to {question}", question=question.link_id
            ),
        )
        return [child]
    _require_room(len(question.options) * _size(child), [question])
    return [_under(child, option, number) for number, option in enumerate(question.options)]


def _under(child: Item, option: Option, number: int) -> Item:
    copy = _copy(child, f"{_own_sign('@', child)}{number + 1}" if number else "")
    copy.under = option.answer
    return copy


def _own_sign(sign: str, item: Item) -> str:
    """Longer than that of any copy within the item, which would otherwise get the same link id."""
    suffixes = (each.link_id.removeprefix(each.id_in_file) for each in item.descendants())
    return _own_sign(sign + sign[0], item) if any(sign in each for each in suffixes) else sign


def _copy(item: Item, suffix: str) -> Item:
    """A condition on a question within the copy refers to the copy's own."""
    copy = item.model_copy(deep=True)
    parts = [copy, *copy.descendants()] if suffix else []
    inside = {part.link_id for part in parts}
    for part in parts:
        part.copy_of, part.link_id, part.is_total = part.id_in_file, part.link_id + suffix, False
        for condition in part.conditions:
            condition.question += suffix if condition.question in inside else ""
    return copy


def _size(item: Item) -> int:
    return 1 + sum(1 for _ in item.descendants())


def _require_room(item_count: int, near: list[Item]) -> None:
    if item_count > MAX_ITEMS_LAID_OUT:
        fault = phrase(
            "with its repetitions, the form is past the limit of {most} items. Give what "
            "repeats a maxOccurs",
            most=f"{MAX_ITEMS_LAID_OUT:,}",
        )
        raise UnusableQuestionnaire(about([near[-1].link_id], fault))
