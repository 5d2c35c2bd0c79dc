"""A form's questions. Versions are stored in this shape, so a new field needs a default.

A list or dict gets a factory: pydantic would copy a plain default for each item, which is slow.
"""

import re
from graphlib import TopologicalSorter
from typing import Literal, Self

from pydantic import BaseModel, Field

from inbox.phrases import joined, phrase
from survey.questions.answers import (
    ORDERINGS,
    Answer,
    Answers,
    Json,
    code_of,
    comparable_value,
    number_as_text,
    number_in,
    system_of,
)

NUMERIC = ("integer", "decimal", "quantity")
MOMENTS = ("date", "dateTime", "time")
TEXTUAL = ("string", "text", "url")
QUESTIONS = ("choice", "boolean", *NUMERIC, *MOMENTS, *TEXTUAL)
ONLY_DASHES = re.compile(r"[\s.\-\u2013\u2014]*")  # as labels in the middle of a scale often are

# "own": the total item's value. "sum": the sum of the weights. Blank: the first, else the second.
TotalRule = Literal["", "own", "sum", "none"]


class Translated(BaseModel):
    # By language, then by field.
    translations: dict[str, dict[str, str]] = Field(default_factory=dict)

    def in_language(self, language: str) -> Self:
        return self.model_copy(update=self.translations.get(language, {}))


class Option(Translated):
    label: str
    answer: Answer
    weight: float | None = None
    prefix: str = ""
    is_exclusive: bool = False

    @property
    def words(self) -> str:
        if "valueBoolean" in self.answer:  # the only labels that are ours, and not the file's
            return phrase("Yes") if self.answer["valueBoolean"] else phrase("No")
        if self.prefix and (self.label == self.prefix or ONLY_DASHES.fullmatch(self.label)):
            return self.prefix
        return f"{self.prefix} {self.label}".strip()


class Condition(BaseModel):
    question: str
    operator: Literal["exists", "=", "!=", ">", "<", ">=", "<="]
    answer: Answer

    def holds(self, question: "Item", given: list[Answer]) -> bool:
        wanted = comparable_value(self.answer)
        if self.operator == "exists":
            return bool(given) is wanted
        values = [comparable_value(answer) for answer in given]
        if self.operator in ORDERINGS:
            # An open choice of numbers may have been answered in words.
            alike = (value for value in values if isinstance(value, str) == isinstance(wanted, str))
            return any(ORDERINGS[self.operator](value, wanted) for value in alike)
        if option := question.option_for(self.answer):
            wanted, values = code_of(option.answer), list(map(code_of, given))
        return wanted in values if self.operator == "=" else wanted not in values


class Variable(BaseModel):
    name: str
    expression: str


class Item(Translated):
    link_id: str
    kind: str

    text: str
    text_in_file: str | None = None  # if patients see other words
    prefix: str = ""
    hint: str = ""
    lower_label: str = ""
    upper_label: str = ""
    is_scale: bool = False
    is_heading: bool = False  # of plain text
    is_about_self_harm: bool = False
    is_self_harm_guessed: bool = False  # from its words, for want of a LOINC code

    options: list[Option] = Field(default_factory=list)
    takes_other: bool = False  # an open choice
    units: list[Option] = Field(default_factory=list)

    required: bool = False
    repeats: bool = False
    fewest: int = 0
    most: int | None = None
    minimum: float | None = None
    maximum: float | None = None
    step: float | None = None
    decimal_places: int | None = None
    earliest: str = ""
    latest: str = ""
    min_length: int | None = None
    max_length: int | None = None
    pattern: str = ""

    is_total: bool = False
    calculation: str = ""  # FHIRPath
    fixed: list[Answer] | None = None  # the value of a read-only item
    is_hidden: bool = False
    variables: list[Variable] = Field(default_factory=list)
    # A blank in one of these questions leaves the calculation out.
    needs: list[str] = Field(default_factory=list)
    has_blank_rule: bool = False  # the calculation says what a blank in any other question means

    conditions: list[Condition] = Field(default_factory=list)
    any_condition: bool = False
    enabled_if: str = ""  # FHIRPath
    display_id: str = ""  # a display item's linkId in the file, which `enabled_if` may read

    # What the expressions were made from, so that the item can be written as a dictionary's row.
    redcap_rule: str = ""
    redcap_calculation: str = ""
    score_table: str = ""

    # What repeats is kept as copies, each with a link id of its own.
    copy_of: str = ""
    repetition: int = 0  # of a group: 1 is its second
    under: Answer | None = None  # the answer of a repeating choice that this follows up

    items: list["Item"] = Field(default_factory=list)

    @property
    def id_in_file(self) -> str:
        return self.display_id or self.copy_of or self.link_id

    @property
    def label(self) -> str:
        return f"{self.prefix} {self.text}".strip()

    @property
    def is_computed(self) -> bool:
        return self.is_total or bool(self.calculation)

    @property
    def holds_the_sum(self) -> bool:
        return self.is_total and not self.calculation

    @property
    def has_expression(self) -> bool:
        return bool(self.calculation or self.enabled_if)

    @property
    def unanchored_pattern(self) -> str:
        """The pattern as the file gave it."""
        return self.pattern.removeprefix("^(?:").removesuffix(")$")

    @property
    def unit_codes(self) -> list[str | None]:
        return [unit.answer["valueCoding"].get("code") for unit in self.units]

    @property
    def is_asked(self) -> bool:
        return self.kind in QUESTIONS and not self.is_computed and self.fixed is None

    @property
    def is_numeric(self) -> bool:
        kinds = {kind for option in self.options for kind in option.answer}
        return self.kind in NUMERIC or kinds == {"valueInteger"}

    @property
    def takes_text(self) -> bool:
        return self.kind in TEXTUAL or self.takes_other

    @property
    def is_scored(self) -> bool:
        return self.is_asked and any(option.weight is not None for option in self.options)

    @property
    def weights(self) -> list[float]:
        return [option.weight for option in self.options if option.weight is not None]

    @property
    def highest_score(self) -> float:
        combinable = [each.weight or 0 for each in self.options if not each.is_exclusive]
        gains = sorted((weight for weight in combinable if weight > 0), reverse=True)
        if self.repeats and gains:
            return max(*self.weights, sum(gains[: self.most]))
        return max(self.weights)

    def option_for(self, answer: Answer) -> Option | None:
        """Find the option with the answer's code. The system decides between two such options."""
        wanted = comparable_value(answer)
        alike = [each for each in self.options if comparable_value(each.answer) == wanted]
        exact = (each for each in alike if system_of(each.answer) == system_of(answer))
        return next(exact, alike[0] if alike else None)

    def chosen(self, answer: Answer) -> Option | None:
        """The chosen option, or None for the patient's own words, even if they spell a code."""
        return next((each for each in self.options if each.answer == answer), None)

    def weights_of(self, answers: list[Answer]) -> list[float] | None:
        """The answers' weights, or None if an answer such as "I'd rather not say" has none."""
        chosen = map(self.chosen, answers)
        weights = [option.weight for option in chosen if option and option.weight is not None]
        return weights if len(weights) == len(answers) else None

    def words_for(self, answer: Answer) -> str:
        if option := self.chosen(answer):
            return option.words
        unit = self.units[0].label if self.units else ""
        if "valueQuantity" in answer:
            unit = answer["valueQuantity"].get("unit", "")
        number = number_in(answer)
        value = comparable_value(answer) if number is None else number_as_text(number)
        return f"{value} {unit}".strip()

    def is_enabled_by(self, answers: Answers, items: "Items") -> bool:
        holding = [
            each.holds(items[each.question], answers.get(each.question, []))
            for each in self.conditions
        ]
        return any(holding) if holding and self.any_condition else all(holding)

    def descendants(self) -> list["Item"]:
        return _flatten(self.items)

    def link_ids_within(self) -> set[str]:
        return {each.link_id for each in self.descendants()}


Items = dict[str, Item]  # by link id


class Definition(BaseModel):
    language: str = ""
    url: str = ""
    version: str = ""
    items: list[Item]
    # Each question's Codings, by its id in the file.
    codes: dict[str, list[Json]] = Field(default_factory=dict)
    total_rule: TotalRule = ""
    # The questions that were named as the sum's, by their ids in the file.
    summed: list[str] = Field(default_factory=list)
    is_total_unconfirmed: bool = False  # it is not known whether the file computed its total in CQL
    # For expressions, which may read the file itself, and a weight as the extension it came in.
    variables: list[Variable] = Field(default_factory=list)
    file: Json = Field(default_factory=dict)
    weight_url: str = ""

    def as_stored(self) -> Json:
        return self.model_dump(mode="json", exclude_defaults=True)

    def all_items(self) -> list[Item]:
        """Every item, in the order of the page."""
        return _flatten(self.items)

    def by_link_id(self) -> Items:
        return {item.link_id: item for item in self.all_items()}

    def asked(self) -> list[Item]:
        return [item for item in self.all_items() if item.is_asked]

    def in_words(self, answers: Answers) -> list[list[str]]:
        """Each answered question, and its answers as a phrase."""
        return [
            [item.label or link_id, joined(", ", map(item.words_for, answers[link_id]))]
            for link_id, item in self.by_link_id().items()
            if link_id in answers
        ]

    def scored(self) -> list[Item]:
        return [item for item in self.all_items() if item.is_scored]

    def addends(self) -> list[Item]:
        """The questions in the sum of the weights: those that were named, or else all."""
        return [each for each in self.scored() if not self.summed or each.id_in_file in self.summed]

    def sums_weights(self) -> bool:
        return self.total_rule in ("", "sum") and bool(self.scored())

    def highest_total(self) -> float:
        return sum(item.highest_score for item in self.addends())

    def total_item(self) -> Item | None:
        return next((item for item in self.all_items() if item.is_total), None)

    def calculated_total(self) -> Item | None:
        """The item whose expression gives the total, unless an operator chose another total."""
        total = self.total_item()
        return total if total and total.calculation and self.total_rule in ("", "own") else None

    def parents(self) -> Items:
        return {child.link_id: item for item in self.all_items() for child in item.items}

    def translated_into(self) -> list[str]:
        return sorted({tag for item in self.all_items() for tag in item.translations})

    def in_order_of_dependence(self) -> list[Item]:
        """Sort each item after its parent and the questions that it needs. Raises CycleError."""
        items, parents = self.by_link_id(), self.parents()
        order: TopologicalSorter[str] = TopologicalSorter()
        for link_id, item in items.items():
            order.add(link_id, *(condition.question for condition in item.conditions))
            if link_id in parents:
                order.add(link_id, parents[link_id].link_id)
            if item.holds_the_sum:
                order.add(link_id, *(scored.link_id for scored in self.addends()))
        return [items[link_id] for link_id in order.static_order()]


def _flatten(items: list[Item]) -> list[Item]:
    found = []
    for item in items:
        found.append(item)
        if item.items:
            found += _flatten(item.items)
    return found
