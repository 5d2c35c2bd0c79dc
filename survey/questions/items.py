"""A form's questions, as we keep them. Answers keep FHIR's shape: {"valueInteger": 3}."""

import operator
from collections.abc import Iterator
from datetime import datetime
from graphlib import TopologicalSorter
from typing import Any, Literal

from django.utils import timezone
from pydantic import BaseModel

Answer = dict[str, Any]
Answers = dict[str, list[Answer]]  # by link id

NUMERIC = ("integer", "decimal")
ASKED = ("choice", "boolean", *NUMERIC, "string", "text", "date", "dateTime", "time")
ORDERINGS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}


def comparable(answer: Answer) -> Any:
    [(kind, value)] = answer.items()
    if kind == "valueCoding":
        return value.get("code") or value.get("display")
    if kind == "valueDateTime":
        moment = datetime.fromisoformat(value)
        return moment if moment.tzinfo else timezone.make_aware(moment)
    return value


class Option(BaseModel):
    label: str
    answer: Answer
    weight: float | None = None


class Condition(BaseModel):
    question: str
    operator: Literal["exists", "=", "!=", ">", "<", ">=", "<="]
    answer: Answer

    def holds(self, answers: Answers) -> bool:
        given = [comparable(answer) for answer in answers.get(self.question, [])]
        wanted = comparable(self.answer)
        if self.operator == "exists":
            return bool(given) is wanted
        if self.operator in ORDERINGS:
            return any(ORDERINGS[self.operator](value, wanted) for value in given)
        return (wanted in given) == (self.operator == "=")


class Item(BaseModel):
    link_id: str
    kind: str
    text: str
    hint: str = ""
    required: bool = False
    repeats: bool = False
    is_total: bool = False
    options: list[Option] = []
    minimum: float | None = None
    maximum: float | None = None
    max_length: int | None = None
    conditions: list[Condition] = []
    any_condition: bool = False
    items: list["Item"] = []

    @property
    def is_asked(self) -> bool:
        return self.kind in ASKED and not self.is_total

    @property
    def is_scored(self) -> bool:
        return any(option.weight is not None for option in self.options)

    @property
    def highest_score(self) -> float:
        weights = [option.weight for option in self.options if option.weight is not None]
        gains = [weight for weight in weights if weight > 0]
        return sum(gains) if self.repeats and gains else max(weights)

    def option_for(self, answer: Answer) -> Option | None:
        wanted = comparable(answer)
        return next((each for each in self.options if comparable(each.answer) == wanted), None)

    def words_for(self, answer: Answer) -> str:
        option = self.option_for(answer)
        return option.label if option else str(comparable(answer))

    def descendants(self) -> Iterator["Item"]:
        for child in self.items:
            yield child
            yield from child.descendants()


class Definition(BaseModel):
    language: str = ""
    url: str = ""
    items: list[Item]

    def by_link_id(self) -> dict[str, Item]:
        """Every item, in the order of the page."""
        return {each.link_id: each for item in self.items for each in (item, *item.descendants())}

    def scored(self) -> list[Item]:
        return [item for item in self.by_link_id().values() if item.is_scored]

    def parents(self) -> dict[str, Item]:
        return {child.link_id: item for item in self.by_link_id().values() for child in item.items}

    def in_order_of_dependence(self) -> list[Item]:
        """Each item after all that decide whether it is shown. Raises graphlib.CycleError."""
        items, parents = self.by_link_id(), self.parents()
        order: TopologicalSorter[str] = TopologicalSorter()
        for link_id, item in items.items():
            order.add(link_id, *(condition.question for condition in item.conditions))
            if link_id in parents:
                order.add(link_id, parents[link_id].link_id)
            if item.is_total:
                order.add(link_id, *(scored.link_id for scored in self.scored()))
        return [items[link_id] for link_id in order.static_order()]

    def markable(self) -> dict[str, tuple[Item, Option]]:
        """The answers that an operator can mark as urgent, by a key that outlasts a version."""
        return {
            answer_key(item.link_id, option.answer): (item, option)
            for item in self.by_link_id().values()
            for option in item.options
        }


def answer_key(link_id: str, answer: Answer) -> str:
    return f"{link_id}={comparable(answer)}"


def plain_number(value: float) -> int | float:
    rounded = round(value, 6)
    return int(rounded) if rounded == int(rounded) else rounded
