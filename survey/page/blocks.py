"""The questions as the template shows them: with their words, what was typed, and what is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.utils.translation import pgettext, pgettext_lazy

from survey.page import field_sizes, limits_in_words
from survey.page.filled_form import FilledForm
from survey.page.language import direction_of
from survey.questions import typed, units
from survey.questions.answering.judging import BESIDE
from survey.questions.answers import Answer, plain_number
from survey.questions.items import NUMERIC, Condition, Item, Option

INPUT_TYPES = {"date": "date", "dateTime": "datetime-local", "time": "time"}
KEYPADS = {"integer": "numeric", "decimal": "decimal", "quantity": "decimal", "url": "url"}
MOST_SCALE_POINTS = 11
COMPARISONS = {
    # Translators: this and each "your answer to…" or "you answered…" is one of "Only if…".
    "=": pgettext_lazy("patient", "your answer to “{question}” is “{answer}”"),
    "!=": pgettext_lazy("patient", "your answer to “{question}” is not “{answer}”"),
    ">": pgettext_lazy("patient", "your answer to “{question}” is above {answer}"),
    "<": pgettext_lazy("patient", "your answer to “{question}” is below {answer}"),
    ">=": pgettext_lazy("patient", "your answer to “{question}” is at least {answer}"),
    "<=": pgettext_lazy("patient", "your answer to “{question}” is at most {answer}"),
}


@dataclass(frozen=True)
class Choice:
    value: str
    words: str
    language: str = ""
    is_urgent: bool = False
    is_exclusive: bool = False

    @property
    def direction(self) -> str:
        return direction_of(self.language)


@dataclass
class Block:
    item: Item  # in the patient's language
    language: str
    name: str
    only_if: str
    about_answer: str  # the parent's answer that it follows up
    children: list["Block"]
    is_spare: bool
    typed: list[str] = field(default_factory=list)
    beside: str = ""
    fault: str = ""
    value: str = ""  # a read-only item's answer
    unit_spellings: str = ""  # the units that the script accepts after a number
    choices: list[Choice] = field(default_factory=list)
    units: list[Choice] = field(default_factory=list)
    ends: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    urgent_if: str = ""
    position: str = ""

    @property
    def direction(self) -> str:
        return direction_of(self.language)

    @property
    def input_type(self) -> str:
        # Not "number": it would silently send nothing for what it cannot read.
        return INPUT_TYPES.get(self.item.kind, "text")

    @property
    def max_length(self) -> int:
        """Where the browser cuts a paste, which could otherwise make the whole post too large.

        It is twice what can be saved, so the patient is warned before a text is cut.
        """
        return 2 * field_sizes.longest(self.item, is_beside=self.item.takes_other)

    @property
    def keypad(self) -> str:
        """The keypad to ask for. A phone's number pad cannot type a negative number."""
        return KEYPADS.get(self.item.kind, "") if (self.item.minimum or 0) >= 0 else ""

    @property
    def unit(self) -> str:
        """The question's only unit, unless that is a UCUM annotation such as {score}."""
        words = self.units[0].words if len(self.units) == 1 else ""
        return "" if words.startswith("{") and words.endswith("}") else words

    @property
    def boxes(self) -> list[tuple[str, bool]]:
        """Each box's text, and whether it is folded away."""
        texts = [text for text in self.typed if text]
        unfolded = max(len(texts), self.item.fewest, 1)
        count = typed.most_answers(self.item)
        padded = (texts + [""] * count)[:count]
        return [(text, position >= unfolded) for position, text in enumerate(padded)]

    def with_descendants(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


class Layout:
    def __init__(self, form: FilledForm) -> None:
        self._form = form
        self._language = form.language
        thresholds = [form.markable.threshold(mark) for mark in form.marks]
        self._thresholds = [each for each in thresholds if each]

    def blocks(self, parent: Item | None = None) -> list[Block]:
        items = parent.items if parent else self._form.version.questions.items
        return [self._block(item, parent) for item in items if _has_something_to_show(item)]

    def _block(self, item: Item, parent: Item | None) -> Block:
        form = self._form
        translation = self._language.translate(item)
        block = Block(
            item=translation.part,
            language=translation.language,
            name=form.names[item.link_id],
            only_if=self._only_if(item, parent),
            about_answer=self._words(parent, item.under) if parent and item.under else "",
            children=self.blocks(item),
            is_spare=any(child.link_id in form.sheet.spare for child in item.items),
            value=", ".join(self._words(item, each) for each in item.fixed or []),
        )
        if item.is_asked:
            self._add_inputs(block, item)
        return block

    def _add_inputs(self, block: Block, item: Item) -> None:
        form = self._form
        block.typed = form.fields.get(block.name, [])
        block.beside = form.fields.get(block.name + BESIDE, [""])[-1]
        if item.kind in NUMERIC:
            block.unit_spellings = "|".join(sorted(units.allowed_for(item)))
        is_checked = form.is_send or form.is_too_long(item)
        if is_checked and (fault := form.sheet.faults.get(item.link_id)):
            block.fault = limits_in_words.fault(item, fault)
        thresholds = [each for each in self._thresholds if each.name == item.id_in_file]
        block.choices = [self._choice(item, n, option) for n, option in enumerate(item.options)]
        for point in _scale_points(item):
            is_urgent = any(each.is_passed_by(point) for each in thresholds)
            block.choices.append(Choice(str(point), str(point), is_urgent=is_urgent))
        block.units = [
            Choice(str(n), self._language.translate(each).part.words)
            for n, each in enumerate(item.units)
        ]
        block.ends = self._ends(block)
        block.limits = limits_in_words.notes(item, has_buttons=bool(block.choices))
        block.urgent_if = ",".join(f"{each.operator} {each.number}" for each in thresholds)

    def _choice(self, item: Item, position: int, option: Option) -> Choice:
        form = self._form
        is_urgent = any(form.markable.fires_on(mark, item, option.answer) for mark in form.marks)
        words = self._option_words(item, option)
        language = "" if item.kind == "boolean" else self._language.translate(option).language
        return Choice(str(position), words, language, is_urgent, option.is_exclusive)

    def _option_words(self, item: Item, option: Option) -> str:
        if item.kind == "boolean":
            is_yes = option.answer["valueBoolean"]
            return pgettext("patient", "Yes") if is_yes else pgettext("patient", "No")
        return self._language.translate(option).part.words

    def _ends(self, block: Block) -> list[str]:
        """The labels of a scale's two ends, as in "0 = No pain"."""
        item = block.item
        if block.choices:
            points = [block.choices[0].words, block.choices[-1].words]
        else:
            limits = [
                (item.minimum, pgettext("patient", "Lowest")),
                (item.maximum, pgettext("patient", "Highest")),
            ]
            points = [end if at is None else str(plain_number(at)) for at, end in limits]
        labels = zip(points, (item.lower_label, item.upper_label), strict=True)
        return [f"{point} = {label}" for point, label in labels if label]

    def _words(self, item: Item, answer: Answer) -> str:
        option = item.option_for(answer)
        return self._option_words(item, option) if option else item.words_for(answer)

    def _only_if(self, item: Item, parent: Item | None) -> str:
        """When the question applies. Without JavaScript nothing is hidden, so each one says it."""
        deciding = [self._form.items[each.question] for each in item.conditions]
        if item.enabled_if or not all(each.is_asked for each in deciding):
            return pgettext(
                "patient", "This may not apply to you, depending on your other answers."
            )
        conditions = item.conditions
        if not conditions and parent and parent.is_asked:
            operator = "=" if item.under else "exists"
            answer = item.under or {"valueBoolean": True}
            conditions = [Condition(question=parent.link_id, operator=operator, answer=answer)]
        if not conditions:
            return ""
        # Translators: these stand between the conditions of "Only if…", with their spaces.
        word = pgettext("patient", ", or ") if item.any_condition else pgettext("patient", ", and ")
        clauses = word.join(map(self._clause, conditions))
        return pgettext("patient", "Only if {conditions}.").format(conditions=clauses)

    def _clause(self, condition: Condition) -> str:
        question = self._form.items[condition.question]
        label = self._language.translate(question).part.label
        if condition.operator != "exists":
            answer = self._words(question, condition.answer)
            return COMPARISONS[condition.operator].format(question=label, answer=answer)
        if all(condition.answer.values()):
            return pgettext("patient", "you answered “{question}”").format(question=label)
        return pgettext("patient", "you did not answer “{question}”").format(question=label)


def _has_something_to_show(item: Item) -> bool:
    """A group that holds nothing but scores is left out, with its heading."""
    if item.is_hidden:
        return False
    is_plain_text = item.kind == "display" or (item.kind == "group" and not item.items)
    return (
        item.is_asked
        or is_plain_text
        or bool(item.fixed)
        or any(map(_has_something_to_show, item.items))
    )


def _scale_points(item: Item) -> list[int | float]:
    step = item.step or (1 if item.kind == "integer" else None)
    is_simple = item.is_scale and not item.repeats and (item.kind != "quantity" or item.units)
    if item.options or not is_simple:
        return []
    if step is None or item.minimum is None or item.maximum is None:
        return []
    count = int(plain_number((item.maximum - item.minimum) / step)) + 1
    if count > MOST_SCALE_POINTS:
        return []
    return [plain_number(item.minimum + n * step) for n in range(count)]
