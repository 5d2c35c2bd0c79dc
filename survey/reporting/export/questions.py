"""The columns of one version's questions."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from inbox.text.writing import Cell
from survey.questions.answers import Answer, comparable, plain_number, system_of
from survey.questions.items import QUESTIONS, Definition, Item, Option
from survey.reporting.export.facts import SEPARATOR, truth

Content = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    link_id: str
    suffix: str  # of a question's second column
    kind: str
    meaning: str
    of: Callable[[Content], Cell]
    options: list[Option] = field(default_factory=list)

    def codes(self) -> Iterator[tuple[Cell, Option]]:
        shared = _shared_codes(self.options)
        return ((code_of(option.answer, shared), option) for option in self.options)


def columns_of(definition: Definition) -> Iterator[Column]:
    for item in definition.by_link_id().values():
        if item.kind not in QUESTIONS:
            continue
        link_id, meaning = item.link_id, _meaning(item)
        options = item.options if item.kind == "choice" else []
        read = partial(_answers, item, _shared_codes(item.options))
        yield Column(link_id, "", item.kind, meaning, read, options)
        if item.takes_other:
            meaning = f"{item.label} (in her own words)"
            yield Column(link_id, ".other", "string", meaning, partial(_own_words, item))
        if len(item.units) > 1:
            meaning = f"{item.label} (the unit)"
            yield Column(link_id, ".unit", "choice", meaning, partial(_units, item), item.units)


def code_of(answer: Answer, shared: Container[object] = ()) -> Cell:
    """With its system, if the code is among the `shared` ones."""
    value = answer.get("valueDateTime") or comparable(answer)
    if (system := system_of(answer)) and value in shared:
        return f"{system}#{value}"
    if isinstance(value, bool):
        return truth(value)
    return value.replace("\r\n", "\n") if isinstance(value, str) else value


def _shared_codes(options: list[Option]) -> set[object]:
    """Those that stand in more than one system."""
    distinct = {(system_of(each.answer), comparable(each.answer)) for each in options}
    return {code for code, systems in Counter(code for _, code in distinct).items() if systems > 1}


def _meaning(item: Item) -> str:
    lowest, highest = _end(item.minimum, item.lower_label), _end(item.maximum, item.upper_label)
    remarks = {
        "calculated": item.is_computed,
        f"lowest: {lowest}": lowest,
        f"highest: {highest}": highest,
        f"in {item.units[0].label}" if item.units else "": len(item.units) == 1,
        f"several answers have {SEPARATOR} between them": item.repeats,
        f"after the answer {item.under and code_of(item.under)}": item.under,
        f"a repetition of {item.copy_of}": item.copy_of and not item.under,
    }
    said = "; ".join(remark for remark, applies in remarks.items() if applies)
    return f"{item.label} ({said})" if said else item.label


def _end(number: float | None, label: str) -> str:
    return f"{'' if number is None else plain_number(number)} {label}".strip()


def _answers(item: Item, shared: Container[object], content: Content) -> Cell:
    if (score := content.get("scores", {}).get(item.link_id)) is not None:
        return score  # type: ignore[no-any-return]
    given = content["answers"].get(item.link_id, [])
    chosen = (each for each in given if not item.takes_other or item.chosen(each))
    return _joined([code_of(each, shared) for each in chosen])


def _own_words(item: Item, content: Content) -> Cell:
    given = content["answers"].get(item.link_id, [])
    return _joined([code_of(each) for each in given if not item.chosen(each)])


def _units(item: Item, content: Content) -> Cell:
    given = (each.get("valueQuantity", {}) for each in content["answers"].get(item.link_id, []))
    return _joined([each.get("code") or each.get("unit", "") for each in given])


def _joined(cells: list[Cell]) -> Cell:
    return cells[0] if len(cells) == 1 else SEPARATOR.join(map(str, cells))
