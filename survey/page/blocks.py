"""The questions as the template shows them: with their words, what was typed, and what is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.utils.translation import pgettext

from survey.page import conditions_in_words, field_sizes, limits_in_words
from survey.page.filled_form import Sitting
from survey.page.language import direction_of
from survey.questions import typed, units
from survey.questions.answers import Answer, plain_number
from survey.questions.items import NUMERIC, Condition, Item, Option

INPUT_TYPES = {"date": "date", "dateTime": "datetime-local", "time": "time"}
KEYPADS = {"integer": "numeric", "decimal": "decimal", "quantity": "decimal", "url": "url"}
MOST_SCALE_POINTS = 11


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
    item: Item  # in her language
    language: str
    name: str
    only_if: str
    about_answer: str  # the parent's answer that it follows up
    children: list["Block"]
    is_spare: bool
    typed: list[str] = field(default_factory=list)
    beside: str = ""
    fault: str = ""
    value: str = ""  # of a read-only item
    unit_spellings: str = ""  # that the script accepts after a number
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

        It is twice what can be saved, so that a text is never cut without her being told.
        """
        return 2 * field_sizes.longest(self.item, is_beside=self.item.takes_other)

    @property
    def keypad(self) -> str:
        """A phone's number pad has no minus sign."""
        return KEYPADS.get(self.item.kind, "") if (self.item.minimum or 0) >= 0 else ""

    @property
    def unit(self) -> str:
        """UCUM's braces hold a mere annotation, as in {score}."""
        words = self.units[0].words if len(self.units) == 1 else ""
        return "" if words.startswith("{") and words.endswith("}") else words

    @property
    def boxes(self) -> list[tuple[str, bool]]:
        """Each box's text, and whether it is folded away."""
        texts = [text for text in self.typed if text]
        count, least = typed.most_answers(self.item), max(len(texts), self.item.fewest, 1)
        return [(text, n >= least) for n, text in enumerate((texts + [""] * count)[:count])]

    def with_descendants(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


class Layout:
    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._language = sitting.language
        self._thresholds = list(filter(None, map(sitting.markable.threshold, sitting.marks)))

    def blocks(self, parent: Item | None = None) -> list[Block]:
        items = parent.items if parent else self._sitting.definition.items
        return [self._block(item, parent) for item in items if _has_something_to_show(item)]

    def _block(self, item: Item, parent: Item | None) -> Block:
        sitting = self._sitting
        translated, language = self._language.translate(item)
        block = Block(
            translated,
            language,
            sitting.names[item.link_id],
            self._only_if(item, parent),
            self._words(parent, item.under) if parent and item.under else "",
            self.blocks(item),
            is_spare=any(child.link_id in sitting.sheet.spare for child in item.items),
            value=", ".join(self._words(item, each) for each in item.fixed or []),
        )
        if item.is_asked:
            self._ask(block, item)
        return block

    def _ask(self, block: Block, item: Item) -> None:
        sitting = self._sitting
        block.typed, block.beside = sitting.typed(item), sitting.typed_beside(item)
        if item.kind in NUMERIC:
            block.unit_spellings = "|".join(sorted(units.allowed_for(item)))
        is_checked = sitting.is_send or sitting.is_too_long(item)
        if is_checked and (fault := sitting.sheet.faults.get(item.link_id)):
            block.fault = limits_in_words.fault(item, fault)
        block.choices = [
            self._choice(item, position, option) for position, option in enumerate(item.options)
        ] or [
            Choice(str(point), str(point), is_urgent=self._passes_a_threshold(item, point))
            for point in _scale_points(item)
        ]
        block.units = [
            Choice(str(n), self._language.translate(each)[0].words)
            for n, each in enumerate(item.units)
        ]
        block.ends = self._ends(block)
        block.limits = limits_in_words.notes(item, has_buttons=bool(block.choices))
        own = (each for each in self._thresholds if each.name == item.id_in_file)
        block.urgent_if = ",".join(f"{each.operator} {each.number}" for each in own)

    def _choice(self, item: Item, position: int, option: Option) -> Choice:
        markable, marks = self._sitting.markable, self._sitting.marks
        is_urgent = any(markable.fires_on(mark, item, option.answer) for mark in marks)
        words, language = self._option_in_words(item, option)
        return Choice(str(position), words, language, is_urgent, option.is_exclusive)

    def _option_in_words(self, item: Item, option: Option) -> tuple[str, str]:
        if item.kind == "boolean":
            is_yes = option.answer["valueBoolean"]
            return pgettext("patient", "Yes") if is_yes else pgettext("patient", "No"), ""
        translated, language = self._language.translate(option)
        return translated.words, language

    def _passes_a_threshold(self, item: Item, number: float | None) -> bool:
        return any(
            each.name == item.id_in_file and each.is_passed_by(number) for each in self._thresholds
        )

    def _ends(self, block: Block) -> list[str]:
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
        return self._option_in_words(item, option)[0] if option else item.words_for(answer)

    def _only_if(self, item: Item, parent: Item | None) -> str:
        if item.enabled_if or any(
            not self._sitting.items[each.question].is_asked for each in item.conditions
        ):
            return conditions_in_words.too_involved()
        conditions = item.conditions
        if not conditions and parent and parent.is_asked:
            operator, answer = (
                ("=", item.under) if item.under else ("exists", {"valueBoolean": True})
            )
            conditions = [Condition(question=parent.link_id, operator=operator, answer=answer)]
        return conditions_in_words.only_if([*map(self._clause, conditions)], item.any_condition)

    def _clause(self, condition: Condition) -> str:
        question = self._sitting.items[condition.question]
        label = self._language.translate(question)[0].label
        answer = "" if condition.operator == "exists" else self._words(question, condition.answer)
        return conditions_in_words.clause(condition, label, answer)


def _has_something_to_show(item: Item) -> bool:
    """A group of nothing but scores has not even a heading."""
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
    if not is_simple or step is None or item.minimum is None or item.maximum is None:
        return []
    count = int(plain_number((item.maximum - item.minimum) / step)) + 1
    return [
        plain_number(item.minimum + n * step)
        for n in range(count if count <= MOST_SCALE_POINTS else 0)
    ]
