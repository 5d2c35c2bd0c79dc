"""The columns of one version's questions."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from inbox.text.writing import Cell
from survey.questions.answers import Answer, comparable_value, plain_number, system_of
from survey.questions.items import QUESTIONS, Definition, Item, Option
from survey.reporting.export.facts import SEPARATOR, boolean_cell

Content = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    link_id: str
    suffix: str  # blank, or what tells a question's further column from its first
    kind: str
    meaning: str
    read: Callable[[Content], Cell]
    options: list[Option] = field(default_factory=list)

    def codes(self) -> Iterator[tuple[Cell, Option]]:
        shared = _shared_codes(self.options)
        return ((code_of(option.answer, shared), option) for option in self.options)


def columns_of(definition: Definition) -> Iterator[Column]:
    for item in definition.by_link_id().values():
        if item.kind not in QUESTIONS:
            continue
        link_id, meaning = item.link_id, _describe(item)
        options = item.options if item.kind == "choice" else []
        read = partial(_read_answers, item, _shared_codes(item.options))
        yield Column(link_id, "", item.kind, meaning, read, options)
        if item.takes_other:
            meaning = f"{item.label} (in her own words)"
            yield Column(link_id, ".other", "string", meaning, partial(_read_own_words, item))
        if len(item.units) > 1:
            meaning = f"{item.label} (the unit)"
            read = partial(_read_units, item)
            yield Column(link_id, ".unit", "choice", meaning, read, item.units)


def code_of(answer: Answer, shared: Container[object] = ()) -> Cell:
    """Write the answer as a cell. A code that is among the `shared` codes gets its system too."""
    value = answer.get("valueDateTime") or comparable_value(answer)
    if (system := system_of(answer)) and value in shared:
        return f"{system}#{value}"
    if isinstance(value, bool):
        return boolean_cell(value)
    return value.replace("\r\n", "\n") if isinstance(value, str) else value


def _shared_codes(options: list[Option]) -> set[object]:
    """Find the codes that occur in more than one system."""
    distinct = {(system_of(each.answer), comparable_value(each.answer)) for each in options}
    return {code for code, systems in Counter(code for _, code in distinct).items() if systems > 1}


def _describe(item: Item) -> str:
    remarks = ["calculated"] if item.is_computed else []
    if lowest := _describe_limit(item.minimum, item.lower_label):
        remarks.append(f"lowest: {lowest}")
    if highest := _describe_limit(item.maximum, item.upper_label):
        remarks.append(f"highest: {highest}")
    if len(item.units) == 1:
        remarks.append(f"in {item.units[0].label}")
    if item.repeats:
        remarks.append(f"several answers have {SEPARATOR} between them")
    if item.under:
        remarks.append(f"after the answer {code_of(item.under)}")
    elif item.copy_of:
        remarks.append(f"a repetition of {item.copy_of}")
    return f"{item.label} ({'; '.join(remarks)})" if remarks else item.label


def _describe_limit(number: float | None, label: str) -> str:
    return f"{'' if number is None else plain_number(number)} {label}".strip()


def _read_answers(item: Item, shared: Container[object], content: Content) -> Cell:
    score: Cell = content.get("scores", {}).get(item.link_id)
    if score is not None:
        return score
    given = content["answers"].get(item.link_id, [])
    chosen = (each for each in given if not item.takes_other or item.chosen(each))
    return _join([code_of(each, shared) for each in chosen])


def _read_own_words(item: Item, content: Content) -> Cell:
    given = content["answers"].get(item.link_id, [])
    return _join([code_of(each) for each in given if not item.chosen(each)])


def _read_units(item: Item, content: Content) -> Cell:
    given = (each.get("valueQuantity", {}) for each in content["answers"].get(item.link_id, []))
    return _join([each.get("code") or each.get("unit", "") for each in given])


def _join(cells: list[Cell]) -> Cell:
    return cells[0] if len(cells) == 1 else SEPARATOR.join(map(str, cells))
