"""Refusing a threshold that no answers can pass. Where that cannot be told, it is accepted."""

import math
from typing import NamedTuple

from inbox.phrases import phrase
from survey.questions.answering import sample_answers, scoring
from survey.questions.answering.blanks import Rules
from survey.questions.answering.sheet import Premises, settled
from survey.questions.answers import Answers, Number, number_as_text, plain_number
from survey.questions.items import NUMERIC, Definition, Item
from survey.questions.marks.urgency import Markable, Threshold, UnknownMark, value_of

MOST_TRIALS = 500  # each goes through the whole form once
TOLERANCE = 1e-6


class Span(NamedTuple):
    lowest: Number = -math.inf
    highest: Number = math.inf


def usable_mark(definition: Definition, typed: str) -> str:
    """The mark that somebody means by what they typed. Raises UnknownMark if it can never fire."""
    markable = Markable(definition)
    mark = markable.mark_for(typed)
    if threshold := markable.threshold(mark):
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
    return phrase("The urgent answer {mark} can never fire: {why}.", mark=threshold, why=words)


def _span_of(definition: Definition, item: Item | None, threshold: Threshold) -> Span:
    """`item` is None for the total."""
    if item and item.is_asked:
        return _of_question(item)
    total = item or definition.total_item()
    if total and total.calculation and (item or definition.total_rule != "sum"):
        return _Calculation(definition, total).span(threshold)
    return _of_sum(definition)


def _of_question(item: Item) -> Span:
    if item.options:
        values = [each for o in item.options if (each := value_of(item, o.answer)) is not None]
        return Span(min(values), max(values))
    return Span(
        -math.inf if item.minimum is None else item.minimum,
        math.inf if item.maximum is None else item.maximum,
    )


def _of_sum(definition: Definition) -> Span:
    """A question that may be skipped adds nothing, which can be beyond its own weights."""
    lowest = highest = 0.0
    for item in definition.addends():
        weights = [option.weight for option in item.options if option.weight is not None]
        least = min(weights)
        if item.repeats and least < 0:
            least = sum(weight for weight in weights if weight < 0)
        may_skip = _may_be_skipped(definition, item)
        lowest += min(least, 0) if may_skip else least
        highest += max(item.highest_score, 0) if may_skip else item.highest_score
    return Span(lowest, highest)


def _may_be_skipped(definition: Definition, item: Item) -> bool:
    parent = definition.parents().get(item.link_id)
    if item.conditions or item.enabled_if or item.copy_of or (parent and parent.is_asked):
        return True
    return parent is not None and _may_be_skipped(definition, parent)


class _Calculation:
    """An expression's span is known only if it behaves as a sum of what each question adds."""

    def __init__(self, definition: Definition, item: Item) -> None:
        self._definition, self._item = definition, item
        self._questions = [each for each in definition.by_link_id().values() if each.is_asked]
        uses = Rules(definition).uses.values()
        self._named = {text for used in uses for text in used.texts}
        self._has_branches = any("iif" in used.calls for used in uses)
        self._lowest = sample_answers.answers(definition, "low")

    def span(self, threshold: Threshold) -> Span:
        base, top = self._value({}), self._value(sample_answers.answers(self._definition, "high"))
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
            # One that is named and changes nothing alone may count together with another.
            if len(set(numbers)) < 2 or None in values or not self._is_bounded(question):
                return Span()
            worst[key] = [candidates[numbers.index(min(numbers))]]
            best[key] = [candidates[numbers.index(max(numbers))]]
            lowest, highest = lowest + min(numbers) - base, highest + max(numbers) - base
        adds_up = _is_close(self._value(worst), lowest) and _is_close(self._value(best), highest)
        holds_the_top = top is not None and lowest - TOLERANCE <= top <= highest + TOLERANCE
        return Span(lowest, highest) if best and adds_up and holds_the_top else Span()

    def _is_bounded(self, question: Item) -> bool:
        """A number is tried only at its ends, and a branch may hang on a value between them."""
        is_limited = None not in (question.minimum, question.maximum)
        has_ends = question.kind in NUMERIC and is_limited and not self._has_branches
        is_always_one = not question.repeats and not _may_be_skipped(self._definition, question)
        return is_always_one and (bool(question.options) or has_ends)

    def _value(self, changes: Answers) -> Number | None:
        everything = set(self._definition.by_link_id())
        premises = Premises(self._lowest | changes, opened=everything)
        sheet = scoring.note_scores(self._definition, settled(self._definition, premises))
        return sheet.scores.get(self._item.link_id)


def _is_close(found: Number | None, expected: Number) -> bool:
    return found is not None and math.isclose(found, expected, abs_tol=TOLERANCE)
