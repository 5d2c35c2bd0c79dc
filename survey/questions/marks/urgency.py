"""Marks, of urgency or for review.

`mood=c3` names an option, `pain>=8` a threshold, and `pain+2` a change. `score` is the total.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from inbox.phrases import joined, phrase
from survey.questions.answers import (
    ORDERINGS,
    Answer,
    Number,
    comparable_value,
    number_as_text,
    number_in,
    plain_number,
)
from survey.questions.items import Definition, Item

TOTAL = "score"
THRESHOLD = re.compile(r"(.+?)\s*([<>]=?)\s*(-?\d{1,10}(?:\.\d+)?)")
CHANGE = re.compile(r"(.+?)\s*([+\u2212-])\s*(\d{1,10}(?:\.\d+)?)")


class UnknownMark(Exception):
    pass


@dataclass(frozen=True)
class Threshold:
    name: str
    operator: str
    number: Number

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{number_as_text(self.number)}"

    def is_passed_by(self, number: Number | None) -> bool:
        return number is not None and bool(ORDERINGS[self.operator](number, self.number))


class Baseline(NamedTuple):
    """A number in the patient's first response that had it, and in the last."""

    first: Number
    previous: Number


@dataclass(frozen=True)
class Change:
    """A rise by at least `amount`, or a fall if that is negative."""

    name: str
    amount: Number

    def __str__(self) -> str:
        return f"{self.name}{'+' if self.amount > 0 else ''}{number_as_text(self.amount)}"

    def threshold_from(self, baseline: Baseline | None) -> Threshold:
        """Without a baseline, no number passes."""
        operator = ">=" if self.amount > 0 else "<="
        if baseline is None:
            return Threshold(self.name, operator, math.copysign(math.inf, self.amount))
        nearest = min(baseline) if self.amount > 0 else max(baseline)
        return Threshold(self.name, operator, plain_number(nearest + self.amount))

    def describe(self) -> str:
        amount = number_as_text(abs(self.amount))
        if self.amount > 0:
            return phrase("up {amount} or more on the previous or first answer", amount=amount)
        return phrase("down {amount} or more on the previous or first answer", amount=amount)


def option_marks(item: Item) -> list[str]:
    """The mark of each option. An option that repeats an earlier one's code adds its label."""
    keys: dict[str, None] = {}
    for option in item.options:
        key = f"{item.id_in_file}={comparable_value(option.answer)}"
        while key in keys:
            key += f"|{option.label}"
        keys[key] = None
    return list(keys)


def value_of(item: Item, answer: Answer) -> Number | None:
    """What a threshold compares: the number that was given, or else the option's weight."""
    if item.is_numeric:
        return number_in(answer)
    option = item.chosen(answer)
    return option.weight if option else None


class Markable:
    """What can be marked in one version. `baselines` are one patient's, by the number's name."""

    def __init__(
        self, definition: Definition, baselines: Mapping[str, Baseline] = MappingProxyType({})
    ) -> None:
        self._definition, self._baselines = definition, baselines
        self.items = definition.all_items()
        unfixed = [item for item in self.items if item.fixed is None]
        self.options = {
            key: (item, option)
            for item in unfixed
            for key, option in zip(option_marks(item), item.options, strict=True)
        }
        # What a threshold can name, with its item. None stands for the total.
        self.numbers: dict[str, Item | None] = {
            item.id_in_file: item for item in unfixed if item.is_numeric and len(item.units) < 2
        }
        weighted = (item for item in unfixed if item.is_scored and item.id_in_file != TOTAL)
        self.numbers |= {item.id_in_file: item for item in weighted}
        has_total_item = definition.total_item() and definition.total_rule != "none"
        if definition.sums_weights() or has_total_item:
            self.numbers.setdefault(TOTAL, None)

    def change(self, mark: str) -> Change | None:
        found = None if mark in self.options else CHANGE.fullmatch(mark)
        if found is None or found[1] not in self.numbers:
            return None
        amount = plain_number(float(found[3]))
        return Change(found[1], amount if found[2] == "+" else -amount) if amount else None

    def threshold(self, mark: str) -> Threshold | None:
        """The mark's threshold. A change has one too, which depends on the patient."""
        if change := self.change(mark):
            return change.threshold_from(self._baselines.get(change.name))
        found = None if mark in self.options else THRESHOLD.fullmatch(mark)
        if found is None or found[1] not in self.numbers:
            return None
        return Threshold(found[1], found[2], plain_number(float(found[3])))

    def has(self, mark: str) -> bool:
        return mark in self.options or self.threshold(mark) is not None

    def is_repeated(self, name: str) -> bool:
        """Whether one response can have several values for the number."""
        return any(
            name == item.copy_of or (name == item.link_id and item.repeats) for item in self.items
        )

    def can_fire(self, mark: str) -> bool:
        """A change cannot fire before the patient has given that number once."""
        change = self.change(mark)
        return change.name in self._baselines if change else self.has(mark)

    def mark_for(self, typed: str) -> str:
        """The mark that somebody means by what they typed."""
        typed = typed.strip()
        if typed in self.options:
            return typed
        if on_a_number := self.change(typed) or self.threshold(typed):
            return str(on_a_number)
        meant = {
            key
            for key, (item, option) in self.options.items()
            if plain_words(typed)
            in (plain_words(key), plain_words(f"{item.id_in_file}={option.label}"))
        }
        if len(meant) == 1:
            return meant.pop()
        raise UnknownMark(self._advice_on(typed))

    def _advice_on(self, typed: str) -> str:
        question = typed.partition("=")[0].strip()
        offered = [key for key in self.options if self.question_of(key) == question]
        if offered:
            return phrase(
                "The mark {mark} is not in this version. Write {offered}.",
                mark=typed,
                offered=", ".join(offered),
            )
        return phrase(
            "The mark {mark} is not in this version. Write LINK_ID=CODE for an option, "
            "LINK_ID>=NUMBER for a number, or LINK_ID+NUMBER for a rise.",
            mark=typed,
        )

    def question_of(self, mark: str) -> str:
        threshold = self.threshold(mark)
        return threshold.name if threshold else self.options[mark][0].id_in_file

    def is_on_a_score(self, mark: str) -> bool:
        if threshold := self.threshold(mark):
            item = self.numbers[threshold.name]
            return item is None or item.is_computed
        return mark in self.options and self.options[mark][0].is_computed

    def words_for(self, mark: str) -> str:
        if threshold := self.threshold(mark):
            item = self.numbers[threshold.name]
            name = (item.label or item.link_id) if item else phrase("The total score")
            if change := self.change(mark):
                return joined(": ", [name, change.describe()])
            return joined(": ", [name, f"{threshold.operator} {number_as_text(threshold.number)}"])
        item, option = self.options[mark]
        return joined(": ", [item.label, option.words])

    def meaning_of(self, mark: str) -> Any:
        """What the mark depends on. If two versions agree on it, the mark carries over."""
        if mark in self.options:
            item, option = self.options[mark]
            return (
                plain_words(item.label),
                item.lower_label,
                item.upper_label,
                plain_words(option.label),
            )
        if (threshold := self.threshold(mark)) is None:
            return None
        number = self.numbers[threshold.name] or self._definition.total_item()
        highest = self._definition.highest_total()
        if number is None:
            return highest
        passing = (each for each in number.options if self.fires_on(mark, number, each.answer))
        return {
            "label": plain_words(number.label),
            "ends": (number.minimum, number.maximum, number.lower_label, number.upper_label),
            "units": [unit.label for unit in number.units],
            "passing options": {plain_words(option.label) for option in passing},
            "scale": (number.weights, self.is_repeated(threshold.name))
            if self.change(mark)
            else (),
            "calculation": number.calculation,
            "highest total": highest if number.is_computed else 0,
        }

    def is_on_the_total(self, mark: str) -> bool:
        threshold = self.threshold(mark)
        return threshold is not None and self.numbers[threshold.name] is None

    def items_under(self, mark: str) -> list[Item]:
        """The marked item, with the copies that it has if it repeats."""
        if self.is_on_the_total(mark):
            return [item for item in self.items if item.is_total]
        name = self.question_of(mark)
        return [item for item in self.items if item.id_in_file == name]

    def fires_on(self, mark: str, item: Item, answer: Answer) -> bool:
        if not self.has(mark) or self.question_of(mark) != item.id_in_file:
            return False
        if threshold := self.threshold(mark):
            return threshold.is_passed_by(value_of(item, answer))
        return self.options[mark][1].answer == answer


def plain_words(words: str) -> str:
    return "".join(words.casefold().split())
