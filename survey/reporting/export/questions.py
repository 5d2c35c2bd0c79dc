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
        yield Column(link_id, "", item.kind, meaning, _reader_of(item), options)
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
    if value in shared and (system := system_of(answer)):
        return f"{system}#{value}"
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    return boolean_cell(value) if isinstance(value, bool) else value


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


def _reader_of(item: Item) -> Callable[[Content], Cell]:
    """What depends only on the question is settled here, and not for each of its cells."""
    link_id, takes_other, shared = item.link_id, item.takes_other, _shared_codes(item.options)
    cells = {
        code: code_of(option.answer)
        for option in item.options
        if (code := option.answer.get("valueCoding", {}).get("code")) and code not in shared
    }

    def read_answers(content: Content) -> Cell:
        given = content["answers"].get(link_id, ())
        if takes_other:
            given = [each for each in given if item.chosen(each)]
        if len(given) == 1 and "valueCoding" in given[0]:  # as most answers are
            return cells.get(given[0]["valueCoding"].get("code")) or code_of(given[0], shared)
        return _join([code_of(each, shared) for each in given])

    def read_score(content: Content) -> Cell:
        score: Cell = content.get("scores", {}).get(link_id)
        return read_answers(content) if score is None else score

    return read_score if item.is_computed else read_answers


def _read_own_words(item: Item, content: Content) -> Cell:
    given = content["answers"].get(item.link_id, [])
    return _join([code_of(each) for each in given if not item.chosen(each)])


def _read_units(item: Item, content: Content) -> Cell:
    given = (each.get("valueQuantity", {}) for each in content["answers"].get(item.link_id, []))
    return _join([each.get("code") or each.get("unit", "") for each in given])


def _join(cells: list[Cell]) -> Cell:
    return cells[0] if len(cells) == 1 else SEPARATOR.join(map(str, cells))
