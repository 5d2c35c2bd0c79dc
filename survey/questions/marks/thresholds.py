"""Refusing a threshold that no answers can pass. Where that cannot be told, it is accepted."""

import math
from typing import NamedTuple

from inbox.phrases import phrase
from survey.questions.answering import sample_answers
from survey.questions.answering.blanks import Calculations
from survey.questions.answering.sheet import Inputs, add_scores, evaluate
from survey.questions.answers import Answers, Number, number_as_text, plain_number
from survey.questions.items import NUMERIC, Definition, Item
from survey.questions.marks.urgency import Markable, Threshold, UnknownMark, value_of

MOST_TRIALS = 500  # each goes through the whole form once
TOLERANCE = 1e-6


class Span(NamedTuple):
    lowest: Number = -math.inf
    highest: Number = math.inf


def parse_mark(definition: Definition, typed: str) -> str:
    """The mark that somebody means by what they typed. Raises UnknownMark if it can never fire."""
    markable = Markable(definition)
    mark = markable.mark_for(typed)
    if change := markable.change(mark):
        if markable.is_repeated(change.name):
            raise UnknownMark(
                phrase("The mark {mark} needs a question that takes only one answer.", mark=mark)
            )
        span = span_of(definition, change.name)
        if abs(change.amount) > span.highest - span.lowest:
            most = number_as_text(plain_number(span.highest - span.lowest))
            raise UnknownMark(_never(mark, phrase("the largest change is {number}", number=most)))
    elif threshold := markable.threshold(mark):
        span = _span_of(definition, markable.numbers[threshold.name], threshold)
        if not any(map(threshold.is_passed_by, span)):
            raise UnknownMark(_why_never(threshold, span))
    return mark


def _why_never(threshold: Threshold, span: Span) -> str:
    if threshold.operator.startswith(">"):
        highest = number_as_text(plain_number(span.highest))
        words = phrase("the highest possible value is {number}", number=highest)
    else:
        lowest = number_as_text(plain_number(span.lowest))
        words = phrase("the lowest possible value is {number}", number=lowest)
    return _never(str(threshold), words)


def _never(mark: str, why: str) -> str:
    return phrase("The mark {mark} can never fire: {why}.", mark=mark, why=why)


def span_of(definition: Definition, name: str) -> Span:
    """The values that one of the version's numbers can take. An end that is unknown is infinite."""
    passed_by_none = Threshold(name, ">", math.inf)
    return _span_of(definition, Markable(definition).numbers[name], passed_by_none)


def _span_of(definition: Definition, item: Item | None, threshold: Threshold) -> Span:
    """The values that an item can take, or the total if `item` is None."""
    item = item or definition.calculated_total()
    if item and item.is_asked:
        return _span_of_question(item)
    if item and item.calculation:
        return _Calculation(definition, item).span(threshold)
    return _span_of_sum(definition)


def _span_of_question(item: Item) -> Span:
    if item.options:
        values = [value_of(item, option.answer) for option in item.options]
        numbers = [value for value in values if value is not None]
        return Span(min(numbers), max(numbers))
    return Span(
        -math.inf if item.minimum is None else item.minimum,
        math.inf if item.maximum is None else item.maximum,
    )


def _span_of_sum(definition: Definition) -> Span:
    lowest = highest = 0.0
    for item in definition.addends():
        least, most = min(item.weights), item.highest_score
        if item.repeats and least < 0:
            least = sum(weight for weight in item.weights if weight < 0)
        if _may_be_skipped(definition, item):  # then it adds 0
            least, most = min(least, 0), max(most, 0)
        lowest += least
        highest += most
    return Span(lowest, highest)


def _may_be_skipped(definition: Definition, item: Item) -> bool:
    parent = definition.parents().get(item.link_id)
    if item.conditions or item.enabled_if or item.copy_of or (parent and parent.is_asked):
        return True
    return parent is not None and _may_be_skipped(definition, parent)


class _Calculation:
    """Finds an expression's span, which is known only if each question adds its own share."""

    def __init__(self, definition: Definition, item: Item) -> None:
        self._definition, self._item = definition, item
        self._questions = definition.asked()
        calculated = Calculations(definition)
        self._named = {text for used in calculated.uses.values() for text in used.texts}
        self._has_branches = bool(calculated.that_call("iif"))
        self._lowest = sample_answers.for_all(definition, "low")

    def span(self, threshold: Threshold) -> Span:
        base, top = self._value({}), self._value(sample_answers.for_all(self._definition, "high"))
        trials = sum(len(sample_answers.from_low_to_high(question)) for question in self._questions)
        if base is None or any(map(threshold.is_passed_by, (base, top))) or trials > MOST_TRIALS:
            return Span()
        worst: Answers = {}
        best: Answers = {}
        lowest = highest = base
        for question in self._questions:
            key, candidates = question.link_id, sample_answers.from_low_to_high(question)
            values = [self._value({key: [answer]}) for answer in candidates]
            if set(values) == {base} and question.id_in_file not in self._named:
                continue
            numbers = [value for value in values if value is not None]
            # A named question that changes nothing alone may matter along with another.
            if len(set(numbers)) < 2 or None in values or not self._is_bounded(question):
                return Span()
            worst[key] = [candidates[numbers.index(min(numbers))]]
            best[key] = [candidates[numbers.index(max(numbers))]]
            lowest, highest = lowest + min(numbers) - base, highest + max(numbers) - base
        adds_up = _is_close(self._value(worst), lowest) and _is_close(self._value(best), highest)
        holds_the_top = top is not None and lowest - TOLERANCE <= top <= highest + TOLERANCE
        return Span(lowest, highest) if best and adds_up and holds_the_top else Span()

    def _is_bounded(self, question: Item) -> bool:
        """Whether the trials cover the question. A number is tried only at its two ends."""
        is_limited = None not in (question.minimum, question.maximum)
        has_ends = question.kind in NUMERIC and is_limited and not self._has_branches
        is_always_one = not question.repeats and not _may_be_skipped(self._definition, question)
        return is_always_one and (bool(question.options) or has_ends)

    def _value(self, changes: Answers) -> Number | None:
        everything = set(self._definition.by_link_id())
        inputs = Inputs(self._lowest | changes, opened=everything)
        sheet = add_scores(self._definition, evaluate(self._definition, inputs))
        return sheet.scores.get(self._item.link_id)


def _is_close(found: Number | None, expected: Number) -> bool:
    return found is not None and math.isclose(found, expected, abs_tol=TOLERANCE)
