"""The questions as the template shows them: with their words, what was typed, and what is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.http import QueryDict

from survey.questions import answering
from survey.questions.items import Condition, Definition, Item

INPUT_TYPES = {"date": "date", "dateTime": "datetime-local", "time": "time"}
KEYPADS = {"integer": "numeric", "decimal": "decimal"}


@dataclass(frozen=True)
class Block:
    item: Item
    name: str
    only_if: str
    typed: list[str]
    fault: str
    options: list[tuple[str, str]]
    children: list["Block"]

    @property
    def input_type(self) -> str:
        # Not "number": it would silently send nothing for what it cannot read.
        return INPUT_TYPES.get(self.item.kind, "text")

    @property
    def keypad(self) -> str:
        """A phone's number pad has no minus sign."""
        return KEYPADS.get(self.item.kind, "") if (self.item.minimum or 0) >= 0 else ""

    def with_descendants(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


class Layout:
    def __init__(self, definition: Definition, posted: QueryDict, texts: dict[str, str]) -> None:
        self._definition = definition
        self._items = definition.by_link_id()
        self._posted = posted
        self._texts = texts
        self.names = {link_id: f"q{position}" for position, link_id in enumerate(self._items)}

    def typed(self, item: Item) -> list[str]:
        return self._posted.getlist(self.names[item.link_id])

    def blocks(self, faults: dict[str, str], parent: Item | None = None) -> list[Block]:
        return [
            Block(
                item,
                self.names[item.link_id],
                self._only_if(item, parent),
                self.typed(item),
                self._fault(item, faults.get(item.link_id)),
                [(str(n), self._label(item, each.label)) for n, each in enumerate(item.options)],
                self.blocks(faults, item),
            )
            for item in (parent.items if parent else self._definition.items)
            if not item.is_total
        ]

    def _fault(self, item: Item, fault: str | None) -> str:
        lowest, highest = answering.bounds(item)
        limits = {"lowest": lowest, "highest": highest, "longest": answering.longest(item)}
        return self._texts[fault].format(**limits) if fault else ""

    def _label(self, item: Item, label: str) -> str:
        return self._texts[label] if item.kind == "boolean" else label

    def _only_if(self, item: Item, parent: Item | None) -> str:
        """Without JavaScript nothing is hidden, so each question says when it applies."""
        joiner = self._texts["or" if item.any_condition else "and"]
        conditions = joiner.join(map(self._in_words, item.conditions))
        if not conditions and parent and parent.is_asked:
            conditions = self._texts["exists"].format(question=parent.text)
        return self._texts["only_if"].format(conditions=conditions) if conditions else ""

    def _in_words(self, condition: Condition) -> str:
        question = self._items[condition.question]
        if condition.operator == "exists":
            key = "exists" if all(condition.answer.values()) else "not_exists"
            return self._texts[key].format(question=question.text)
        answer = self._label(question, question.words_for(condition.answer))
        return self._texts[condition.operator].format(question=question.text, answer=answer)
