"""Reading the file's items, one by one."""

from collections import Counter
from typing import Any

from inbox.phrases import Phrase, phrase
from survey.questions.answers import Json
from survey.questions.importing import limits, logic, options, totals, wording
from survey.questions.importing.context import Reading
from survey.questions.importing.extensions import is_modified
from survey.questions.importing.faults import CannotHonour, UnusableQuestionnaire, about
from survey.questions.importing.value_sets import NotSupplied
from survey.questions.items import NUMERIC, QUESTIONS, Item
from survey.questions.marks import self_harm

MAX_ITEMS = 500
MAX_DEPTH = 10
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError)


def malformed(error: Exception) -> str:
    first_line = f"{type(error).__name__}: {error}".splitlines()[0]
    return phrase("it is not shaped as FHIR R4 says ({error})", error=first_line)


class Tree:
    def __init__(
        self, reading: Reading, named_total: str, former_total: Item | None, knows_addends: bool
    ) -> None:
        """`knows_addends`: somebody has said which questions the total sums."""
        self._reading = reading
        self._knows_addends = knows_addends
        self.has_named_total = False  # in the file
        self.named_total = named_total
        self._former_total = None if named_total else former_total
        self._link_ids: Counter[str] = Counter()
        self._sources: dict[str, Json] = {}
        self.faults: list[str] = []
        self.marked_totals: list[Item] = []
        self.has_foreign_scoring = False

    def items(self, sources: Any, depth: int = 1, parent: Item | None = None) -> list[Item]:
        if not isinstance(sources, list) or not all(isinstance(each, dict) for each in sources):
            raise UnusableQuestionnaire(phrase("An `item` is not a list of objects."))
        items: list[Item] = []
        for source in sources:
            # Nothing can refer to plain text, so its link id may well be another item's.
            named = source.get("linkId") if source.get("type") != "display" else None
            link_id = str(named or f"unnamed-{self._link_ids.total() + 1}")
            self._link_ids[link_id] += 1
            self._sources[link_id] = source
            if depth > MAX_DEPTH or self._link_ids.total() > MAX_ITEMS:
                limit = phrase(
                    "past the limit of {most} items, {levels} levels deep",
                    most=MAX_ITEMS,
                    levels=MAX_DEPTH,
                )
                raise UnusableQuestionnaire(about([link_id], limit))
            name = str(source.get("linkId") or link_id)
            try:
                items += filter(None, [self._item(link_id, source, depth, parent)])
            except CannotHonour as fault:
                self.faults.append(about([name], str(fault)))
            except MALFORMED as error:
                self.faults.append(about([name], malformed(error)))
        return items

    def _item(self, link_id: str, source: Json, depth: int, parent: Item | None) -> Item | None:
        reading, name = self._reading, str(source.get("linkId") or link_id)
        if self._link_ids[link_id] > 1:
            raise CannotHonour(phrase("another item has the same linkId"))
        if is_modified(source):
            raise CannotHonour(phrase("it has a modifierExtension, which changes its meaning"))
        is_hidden = bool(reading.extensions.take(source, "hidden") or (parent and parent.is_hidden))
        is_locked = bool(is_hidden or source.get("readOnly") or (parent and parent.fixed == []))
        kind = source.get("type")
        if kind not in (*QUESTIONS, "open-choice", "group", "display") and not is_locked:
            raise CannotHonour(phrase("the type {kind} is not supported", kind=kind))

        item = Item(
            link_id=name,  # so that remarks on plain text name it as the file does
            kind="choice" if kind == "open-choice" else str(kind),
            text=source.get("text") or "",
            required=source.get("required") or False,
            repeats=source.get("repeats") or False,
            is_hidden=is_hidden,
            takes_other=kind == "open-choice",
            variables=logic.variables_of(source, reading),
            conditions=logic.conditions_of(name, source, reading),
            any_condition=source.get("enableBehavior") == "any",
        )
        if item.kind in QUESTIONS:
            self._offer(item, source, is_locked)
            self._give_a_value(item, source, is_locked)
            item.is_about_self_harm = item.is_asked and self_harm.is_coded_so(source)
        elif kind == "group":
            item.fixed = [] if is_locked else None
        elif is_hidden or kind != "display":
            reading.left_out.add(name)
            reading.remarks.add(name, phrase("it is hidden or read-only, and is left out"))
            return None
        if not logic.take_rule(item, source, reading) and not self._does_without_rule(item):
            return None
        if item.is_asked or kind == "group":
            logic.require_nothing_we_lack(source, reading)
            limits.limit(item, source, reading)
        self._nest(item, source, depth)
        self._remark_on_the_rest(item, source)
        item.link_id = link_id
        item.display_id = name if kind == "display" and item.enabled_if else ""
        return item

    def _offer(self, item: Item, source: Json, is_locked: bool) -> None:
        try:
            item.options = options.options_of(item.link_id, source, self._reading)
        except NotSupplied:
            if not item.takes_other and not is_locked:
                raise
        if item.kind in NUMERIC and not item.options:
            item.units = options.units_of(item.link_id, source, self._reading)
        if item.options:
            item.kind = "boolean" if item.kind == "boolean" else "choice"
        elif item.takes_other:
            item.kind, item.takes_other = "string", False
            self._reading.remarks.add(
                item.link_id, phrase("we have no options to offer, so it is typed")
            )
        elif item.kind == "choice" and not is_locked:
            raise CannotHonour(phrase("it is a choice without options"))

    def _give_a_value(self, item: Item, source: Json, is_locked: bool) -> None:
        reading = self._reading
        is_calculated = logic.take_calculation(item, source, reading)
        initial = logic.initial_values(source)
        if self._former_total and totals.succeeds(self._former_total, item, source):
            self.named_total, self._former_total = item.link_id, None
            reading.remarks.add(item.link_id, phrase("it is the total, as in the version before"))
        if item.link_id == self.named_total:
            if item.kind not in NUMERIC:
                raise CannotHonour(
                    phrase("a total score must be an integer or a decimal, or a quantity")
                )
            self._make_total(item, is_unreadable=is_calculated and not item.calculation)
        elif item.calculation:
            pass
        elif is_calculated:
            self.has_foreign_scoring |= item.kind in NUMERIC
            self._leave_blank(
                item,
                phrase("its expression is not FHIRPath, so it is neither calculated nor asked"),
            )
        elif totals.is_marked(item, source) and not initial:
            item.fixed = []
            self.marked_totals.append(item)
        elif is_locked and (fixed := logic.fixed_answers(item, initial)):
            item.fixed = fixed
        elif is_locked:
            self._leave_blank(
                item, phrase("it is hidden or read-only and has no usable value, so it is left out")
            )
        elif initial:
            reading.remarks.add(
                item.link_id, phrase("its initial answer is not filled in for the patient")
            )

    def _make_total(self, item: Item, is_unreadable: bool) -> None:
        self.has_named_total = True
        if is_unreadable and not self._knows_addends:
            self.has_foreign_scoring = True
            remark = phrase(
                "its expression is not FHIRPath, so it stays empty. If it is a sum of weights, "
                "import again, and say which questions it sums"
            )
            self._leave_blank(item, remark)
            return
        item.is_total = True
        if is_unreadable:
            remark = phrase("the sum of the weights stands for its expression")
            self._reading.remarks.add(item.link_id, remark)

    def _leave_blank(self, item: Item, remark: Phrase) -> None:
        item.fixed = []
        self._reading.left_out.add(item.link_id)
        self._reading.remarks.add(item.link_id, remark)

    def _does_without_rule(self, item: Item) -> bool:
        """Whether the item stays, though we cannot evaluate its enableWhenExpression."""
        if item.is_asked and totals.reads_like_total(item):
            item.fixed = []
            self.marked_totals.append(item)
        elif item.is_asked or item.kind == "group":
            raise CannotHonour(
                phrase("whether it is asked hangs on an expression that is not FHIRPath")
            )
        if item.kind == "display":
            remark = phrase("its enableWhenExpression is not FHIRPath, so it is left out")
        else:
            remark = phrase("its enableWhenExpression is not FHIRPath, so it is ignored")
        self._reading.remarks.add(item.link_id, remark)
        return item.kind != "display"

    def _nest(self, item: Item, source: Json, depth: int) -> None:
        is_question = item.kind in QUESTIONS
        # Only a group passes being read-only on to what is in it.
        inherited = item.model_copy(update={"fixed": None}) if is_question else item
        children = self.items(source.get("item") or [], depth + 1, inherited)
        notes = [
            (child, self._sources[child.link_id])
            for child in children
            if is_question
            and child.kind == "display"
            and not (child.conditions or child.enabled_if)
        ]
        item.items = [child for child in children if all(child is not note for note, _ in notes)]
        wording.word(item, source, notes, self._reading)

    def _remark_on_the_rest(self, item: Item, source: Json) -> None:
        if item.kind in QUESTIONS and not item.is_asked:  # limits and hints bind nobody
            self._reading.extensions.take_all(
                source, "minValue", "maxValue", "minOccurs", "maxOccurs"
            )
        self._reading.remark_on_the_rest(item.link_id, source)
        self._reading.remark_on_elements(item.link_id, source, "item")
        for entry in source.get("answerOption") or []:
            self._reading.remark_on_elements(item.link_id, entry, "answerOption")
