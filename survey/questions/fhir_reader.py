"""Reading a FHIR R4 Questionnaire: lenient about what does not matter, exact about what does."""

import json
import math
import re
from collections import Counter
from graphlib import CycleError
from typing import Any

from inbox.text.charsets import decode
from survey.questions.fhir_options import CannotHonour, Json, extensions, options_of, value_set_of
from survey.questions.items import (
    ASKED,
    NUMERIC,
    ORDERINGS,
    Condition,
    Definition,
    Item,
    Option,
    comparable,
)

MAX_BYTES = 2 * 1024 * 1024
MAX_ITEMS = 500
MAX_DEPTH = 10
MALFORMED = (AttributeError, KeyError, TypeError, ValueError)
CALCULATIONS = ("sdc-questionnaire-calculatedExpression", "cqf-expression", "cqf-calculatedValue")
LOGIC_WE_LACK = ("sdc-questionnaire-enableWhenExpression", "sdc-questionnaire-answerExpression")
READS_LIKE_TOTAL = re.compile("total|총점|합계", re.IGNORECASE)
LIMITS_NOT_ENFORCED = (
    "questionnaire-optionExclusive",
    "regex",
    "minLength",
    "minValue",
    "maxValue",
)
YES_OR_NO = [
    Option(label="Yes", answer={"valueBoolean": True}),
    Option(label="No", answer={"valueBoolean": False}),
]


class UnusableQuestionnaire(Exception):
    """Its arguments are the faults, each naming an item and a cause."""

    def __str__(self) -> str:
        return "\n".join(self.args)


def read(data: bytes, total_item: str = "") -> tuple[Definition, list[str]]:
    """The questions, and remarks on what the operator should look at."""
    resource = _resource(data)
    reader = _Reader(resource.get("contained") or [], total_item)
    definition = Definition(
        language=str(resource.get("language") or ""),
        url=str(resource.get("url") or ""),
        items=reader.items(resource.get("item") or [], depth=1),
    )
    if faults := reader.faults or _faults_of_the_whole(definition, total_item):
        raise UnusableQuestionnaire(*faults)
    return definition, reader.remarks


def _resource(data: bytes) -> Json:
    if len(data) > MAX_BYTES:
        raise UnusableQuestionnaire(f"The file is over {MAX_BYTES // 2**20} MiB.")
    try:
        resource = json.loads(decode(data, "utf-8"))
        # What PostgreSQL's JSON cannot hold.
        if b"\\u0000" in json.dumps(resource, ensure_ascii=False, allow_nan=False).encode():
            raise ValueError("it holds a NUL character")
    except UnicodeError:
        raise UnusableQuestionnaire("The file is not UTF-8, which FHIR requires.") from None
    except (ValueError, RecursionError) as error:
        raise UnusableQuestionnaire(f"The file is not usable JSON: {error}.") from None
    if not isinstance(resource, dict) or resource.get("resourceType") != "Questionnaire":
        raise UnusableQuestionnaire('The file\'s resourceType is not "Questionnaire".')
    return resource


class _Reader:
    def __init__(self, contained: list[Json], total_item: str) -> None:
        self.contained = contained
        self.total_item = total_item
        self.faults: list[str] = []
        self.remarks: list[str] = []
        self.link_ids: Counter[str] = Counter()

    def items(self, sources: Any, depth: int) -> list[Item]:
        if not isinstance(sources, list) or not all(isinstance(each, dict) for each in sources):
            raise UnusableQuestionnaire("An `item` is not a list of objects.")
        items = []
        for source in sources:
            # Nothing can refer to plain text, so its link id may well be another item's.
            named = source.get("linkId") if source.get("type") != "display" else None
            link_id = str(named or f"unnamed-{self.link_ids.total() + 1}")
            self.link_ids[link_id] += 1
            if depth > MAX_DEPTH or self.link_ids.total() > MAX_ITEMS:
                raise UnusableQuestionnaire(
                    f"Item {link_id}: past the limit of {MAX_ITEMS} items, {MAX_DEPTH} levels deep."
                )
            try:
                if item := self._item(link_id, source, depth):
                    items.append(item)
            except CannotHonour as fault:
                self.faults.append(f"Item {link_id}: {fault}.")
            except MALFORMED as error:
                cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
                self.faults.append(f"Item {link_id}: it is not shaped as FHIR R4 says ({cause}).")
        return items

    def _item(self, link_id: str, source: Json, depth: int) -> Item | None:
        marks = extensions(source)
        is_total = link_id == self.total_item or _is_marked_as_total(source, marks)
        if (marks.get("questionnaire-hidden") or source.get("readOnly")) and not is_total:
            self.remarks.append(f"Item {link_id} is hidden or read-only, and is left out.")
            return None
        if self.link_ids[link_id] > 1:
            raise CannotHonour("another item has the same linkId")
        self._remark_on_limits(link_id, source, marks)
        _require_supported(source, marks, is_total)

        options = YES_OR_NO if source["type"] == "boolean" else options_of(source, self.contained)
        if source["type"] == "choice" and not options:
            raise CannotHonour("it is a choice without options")
        item = Item(
            link_id=link_id,
            kind="choice" if options and source["type"] != "boolean" else source["type"],
            text=source.get("text") or "",
            required=source.get("required") or False,
            repeats=source.get("repeats") or False,
            is_total=is_total,
            options=options,
            minimum=marks.get("minValue") if source["type"] in NUMERIC else None,
            maximum=marks.get("maxValue") if source["type"] in NUMERIC else None,
            max_length=source.get("maxLength"),
            conditions=[_condition(each) for each in source.get("enableWhen") or []],
            any_condition=source.get("enableBehavior") == "any",
            items=self.items(source.get("item") or [], depth + 1),
        )
        if item.repeats and item.kind != "choice":
            raise CannotHonour(f"only a choice can repeat, and this is a {item.kind}")
        if not all(math.isfinite(option.weight or 0) for option in options):
            raise CannotHonour("a weight is not a number")
        if item.kind in ASKED:
            self._word(item, source)
        item.text = f"{source.get('prefix') or ''} {item.text}".strip()
        return item

    def _remark_on_limits(self, link_id: str, source: Json, marks: Json) -> None:
        of_options = (
            name for each in source.get("answerOption") or [] for name in extensions(each)
        )
        enforced = {"minValue", "maxValue"} if source.get("type") in NUMERIC else set()
        for name in sorted({*marks, *of_options}.intersection(LIMITS_NOT_ENFORCED) - enforced):
            self.remarks.append(f"Item {link_id}: its {name} is not enforced.")

    def _word(self, item: Item, source: Json) -> None:
        """Plain text under a question is its hint; or its label, where it has none."""
        notes = [each for each in item.items if each.kind == "display" and not each.conditions]
        item.items = [each for each in item.items if each not in notes]
        hints = [note.text for note in notes]
        if not item.text and hints:
            item.text = hints.pop(0)
        item.hint = " ".join(hints)
        if not item.text:
            item.text = self._stand_in_text(item, source)
            self.remarks.append(f"Item {item.link_id} has no text. Patients see “{item.text}”.")

    def _stand_in_text(self, item: Item, source: Json) -> str:
        names = [code.get("display") for code in source.get("code") or []]
        if source.get("answerValueSet"):
            value_set = value_set_of(source, self.contained)
            names += [value_set.get("title"), value_set.get("name")]
        if len(item.options) == 1:
            names.append(item.options[0].label)
        return str(next(filter(None, names), item.link_id))


def _is_marked_as_total(source: Json, marks: Json) -> bool:
    calculation = " ".join(
        str((marks[name] or {}).get("expression")) for name in CALCULATIONS if name in marks
    )
    calculation = re.sub(r"'[^']*'", "", calculation)  # link ids may hold any sign
    is_plain_sum = re.search(r"(?i)ordinal|weight\(|itemWeight|score", calculation) and not (
        re.search(r"[*/]| - |avg|max|min|iif|\d", calculation)
    )
    # A pain rating may have this unit too.
    has_unit = (marks.get("questionnaire-unit") or {}).get("code") == "{score}"
    is_computed = source.get("readOnly") or READS_LIKE_TOTAL.search(source.get("text") or "")
    return source.get("type") in NUMERIC and bool(
        is_plain_sum if calculation else has_unit and is_computed
    )


def _require_supported(source: Json, marks: Json, is_total: bool) -> None:
    if source.get("type") not in (*ASKED, "group", "display"):
        raise CannotHonour(f"the type {source.get('type')} is not supported")
    if is_total and source["type"] not in NUMERIC:
        raise CannotHonour("a total score must be an integer or a decimal")
    if source.get("modifierExtension"):
        raise CannotHonour("it has a modifierExtension, which changes its meaning")
    for name in (*LOGIC_WE_LACK, *(() if is_total else CALCULATIONS)):
        if name in marks:
            raise CannotHonour(f"it relies on an expression ({name}), and none are evaluated")


def _condition(source: Json) -> Condition:
    [name] = (name for name in source if name.startswith("answer"))
    answer = {name.replace("answer", "value"): source[name]}
    comparable(answer)  # fails now, rather than in front of a patient
    return Condition(question=str(source["question"]), operator=source["operator"], answer=answer)


def _faults_of_the_whole(definition: Definition, total_item: str) -> list[str]:
    items = definition.by_link_id()
    faults = [
        f"Item {item.link_id}: its enableWhen {fault}."
        for item in items.values()
        for condition in item.conditions
        if (fault := _fault_of(condition, items.get(condition.question)))
    ]
    if total_item and total_item not in items:
        faults.append(f"Item {total_item}: it is named as the total, but is not in the file.")
    if len(totals := [link_id for link_id, item in items.items() if item.is_total]) > 1:
        faults.append(f"Items {', '.join(totals)}: only one total score can be computed.")
    if not any(item.is_asked for item in items.values()):
        faults.append("The file has no question.")
    if not faults:
        try:
            definition.in_order_of_dependence()
        except CycleError as cycle:
            faults.append(
                f"Items {', '.join(cycle.args[1][1:])}: each waits for the other's answer."
            )
    return faults


def _fault_of(condition: Condition, question: Item | None) -> str:
    if question is None or question.kind not in ASKED:
        return f"refers to {condition.question}, which is no question of this file"
    [(value_type, value)] = condition.answer.items()
    if condition.operator == "exists":
        return "" if isinstance(value, bool) else "needs answerBoolean with `exists`"
    if question.options and condition.operator not in ORDERINGS:
        known = question.option_for(condition.answer)
        return "" if known else f"names an answer that {condition.question} does not offer"
    option_types = {name for option in question.options for name in option.answer}
    if question.kind in NUMERIC or option_types == {"valueInteger"}:
        fits = isinstance(value, int | float)
    else:
        expected = "string" if question.kind == "text" else question.kind
        fits = isinstance(value, str) and value_type.lower() == f"value{expected}".lower()
    return "" if fits else f"compares the answer to {condition.question} with another type of value"
