"""Going through a form with given answers: which items apply, and what the scores are."""

from dataclasses import dataclass, field

from inbox.phrases import phrase
from survey.questions.answers import Answers, Number, number_in, plain_number
from survey.questions.fhirpath.evaluator import Budget, Evaluator
from survey.questions.fhirpath.faults import Unevaluable, lacking
from survey.questions.fhirpath.scopes import Scopes
from survey.questions.fhirpath.values import number_as_answer
from survey.questions.items import Definition, Item, Items

MOST_ROUNDS = 30


@dataclass
class Sheet:
    """What a form makes of one set of answers. Items are named by their link ids."""

    answers: Answers = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # codes that the page words
    shown: set[str] = field(default_factory=set)
    undecided: set[str] = field(default_factory=set)  # hidden only because a question is blank
    score: Number | None = None
    scores: dict[str, Number] = field(default_factory=dict)
    unanswered: list[str] = field(default_factory=list)
    set_aside: Answers = field(default_factory=dict)  # given to questions that are undecided
    dropped: Answers = field(default_factory=dict)  # given to questions that do not apply
    refused_texts: Answers = field(default_factory=dict)  # too long, or against a pattern
    spare: set[str] = field(default_factory=set)  # in a repetition that is not begun
    failures: dict[str, Unevaluable] = field(default_factory=dict)
    # The sheet with its blanks filled in several ways. What holds in all of them is certain.
    completions: list["Sheet"] = field(default_factory=list)
    # The sheet with the scores that were withheld as doubtful. Only urgent marks read these.
    doubtful: list["Sheet"] = field(default_factory=list)


@dataclass(frozen=True)
class Inputs:
    given: Answers
    spare: set[str] = field(default_factory=set)
    budget: Budget = field(default_factory=Budget)
    pinned: Answers = field(default_factory=dict)  # values that replace calculations
    opened: set[str] = field(default_factory=set)  # shown, whatever their conditions say
    is_lenient: bool = False  # expressions that an import refuses are evaluated too
    scopes: Scopes | None = None  # the form's, if several passes share them


def evaluate(definition: Definition, inputs: Inputs) -> Sheet:
    """Go through the form until nothing changes, since an expression may read any answer."""
    order = definition.in_order_of_dependence()
    has_expressions = any(
        item.enabled_if or (item.calculation and item.link_id not in inputs.pinned)
        for item in order
    )
    asked = {item.link_id for item in order if item.is_asked}
    answers, blank = inputs.given, asked - inputs.given.keys()
    failed: set[str] = set()
    scopes = inputs.scopes or Scopes(definition)
    for _ in range(MOST_ROUNDS):
        before = answers, blank, failed
        evaluator = Evaluator(definition, answers, inputs.budget, failed, inputs.is_lenient, scopes)
        sheet = _Round(definition, inputs, evaluator, blank).run(order)
        answers, failed = sheet.answers, _failed_calculations(order, sheet)
        blank = (asked & (sheet.shown | sheet.undecided)) - answers.keys()
        if (answers, blank, failed) == before or not has_expressions:
            return sheet
    return _Round(definition, inputs, evaluator, blank, fails_expressions=True).run(order)


def add_scores(definition: Definition, sheet: Sheet) -> Sheet:
    for item in definition.all_items():
        answers = sheet.answers.get(item.link_id, []) if item.is_computed else []
        if len(answers) == 1 and (number := number_in(answers[0])) is not None:
            sheet.scores[item.link_id] = number
            if item.kind == "integer" and "valueDecimal" in answers[0]:
                del sheet.answers[item.link_id]  # FHIR allows no fraction in an integer item
    if total := definition.calculated_total():
        sheet.score = sheet.scores.get(total.link_id)
    elif definition.total_rule in ("", "sum"):
        sheet.score = sum_of_weights(definition, sheet)
    for completion in sheet.completions:
        add_scores(definition, completion)
    return sheet


def sum_of_weights(definition: Definition, sheet: Sheet) -> Number | None:
    """The sum, or None if a summed question that may apply has no weighted answer."""
    weights: list[float] = []
    applying = (sheet.shown | sheet.undecided) - sheet.spare
    for item in definition.addends():
        if item.link_id not in applying:
            continue
        weighted = item.weights_of(sheet.answers.get(item.link_id, []))
        if not weighted:
            return None
        weights += weighted
    return plain_number(sum(weights)) if weights else None


@dataclass
class _Round:
    """One pass through a form. `evaluator` and `blank` are as the round before left them."""

    definition: Definition
    inputs: Inputs
    evaluator: Evaluator
    blank: set[str]
    fails_expressions: bool = False

    def run(self, order: list[Item]) -> Sheet:
        inputs, parents = self.inputs, self.definition.parents()
        sheet, items = Sheet(spare=inputs.spare), {item.link_id: item for item in order}
        for link_id, item in items.items():
            answers = inputs.given.get(link_id) if item.is_asked else item.fixed
            try:
                if not self._applies(item, parents.get(link_id), items, sheet):
                    continue
                if link_id in inputs.pinned:
                    answers = inputs.pinned[link_id]
                elif item.calculation:
                    answers = self.evaluator.calculate(item)
            except Unevaluable as failure:  # a question is asked rather than skipped
                sheet.failures[link_id] = failure
            if item.holds_the_sum and self.definition.total_rule != "none":
                total = sum_of_weights(self.definition, sheet)
                answers = None if total is None else [number_as_answer(item, total)]
            sheet.shown.add(link_id)
            if answers and link_id not in sheet.spare:
                sheet.answers[link_id] = answers
        return sheet

    def _applies(self, item: Item, parent: Item | None, items: Items, sheet: Sheet) -> bool:
        """Whether the item is shown. One that a blank hides is added to the sheet's `undecided`."""
        is_opened = item.link_id in self.inputs.opened
        is_enabled = item.is_enabled_by(sheet.answers, items)
        failed = _failed_calculations([items[each.question] for each in item.conditions], sheet)
        may_apply = _parent_allows(item, parent, sheet) and (is_enabled or bool(failed))
        if not may_apply and not is_opened:
            if _waits_for_a_blank(item, parent, sheet):
                sheet.undecided.add(item.link_id)
            return False
        if failed and not is_enabled:
            raise lacking(min(failed))
        if self.fails_expressions and item.has_expression:
            raise Unevaluable(phrase("never settles on a value"))
        if not item.enabled_if or is_opened or self.evaluator.holds(item):
            return True
        if self.evaluator.hangs_on(item) & self.blank:
            sheet.undecided.add(item.link_id)
        return False


def _failed_calculations(items: list[Item], sheet: Sheet) -> set[str]:
    return {item.link_id for item in items if item.calculation and item.link_id in sheet.failures}


def _parent_allows(item: Item, parent: Item | None, sheet: Sheet) -> bool:
    if parent is None or not parent.is_asked:
        return parent is None or parent.link_id in sheet.shown
    # FHIR hangs a question's children on its answer, so they need one.
    answers = sheet.answers.get(parent.link_id, [])
    return item.under in answers if item.under else bool(answers)


def _waits_for_a_blank(item: Item, parent: Item | None, sheet: Sheet) -> bool:
    if parent and parent.link_id in sheet.undecided:
        return True
    deciding = {each.question for each in item.conditions if each.operator != "exists"}
    if parent and parent.is_asked:
        deciding.add(parent.link_id)
    blank = {link_id for link_id in deciding & sheet.shown if link_id not in sheet.answers}
    return bool(blank or deciding & sheet.undecided)
