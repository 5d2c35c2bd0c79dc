"""Going through a form with given answers: which items apply, and what is calculated."""

from dataclasses import dataclass, field

from inbox.phrases import phrase
from survey.questions.answers import Answers, Number, plain_number
from survey.questions.fhirpath.evaluator import Budget, Evaluator
from survey.questions.fhirpath.faults import Unevaluable, lacking
from survey.questions.fhirpath.values import number_as_answer
from survey.questions.items import Definition, Item

MOST_ROUNDS = 30


@dataclass
class Sheet:
    answers: Answers = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # codes for the page, by link id
    shown: set[str] = field(default_factory=set)
    undecided: set[str] = field(default_factory=set)  # hidden only because a question is blank
    score: Number | None = None
    scores: dict[str, Number] = field(default_factory=dict)
    unanswered: list[str] = field(default_factory=list)
    set_aside: Answers = field(default_factory=dict)  # given to questions that are undecided
    dropped: Answers = field(default_factory=dict)  # given to questions that do not apply
    spare: set[str] = field(default_factory=set)  # in a repetition that she has not begun
    failures: dict[str, Unevaluable] = field(default_factory=dict)
    # With her blanks filled in, in several ways. What holds in all of them is certain.
    completions: list["Sheet"] = field(default_factory=list)
    # The same answers, with the scores that are withheld as doubtful. Only urgent marks read them.
    doubtful: list["Sheet"] = field(default_factory=list)


@dataclass(frozen=True)
class Premises:
    given: Answers
    spare: set[str] = field(default_factory=set)
    budget: Budget = field(default_factory=Budget)
    pinned: Answers = field(default_factory=dict)  # in place of their calculations
    opened: set[str] = field(default_factory=set)  # shown, whatever their conditions say
    is_lenient: bool = False  # expressions that an import refuses are evaluated too


def settled(definition: Definition, premises: Premises) -> Sheet:
    """An expression may read any answer, so the form is gone through until nothing changes."""
    order = definition.in_order_of_dependence()
    has_expressions = any(item.has_expression for item in order)
    asked = {item.link_id for item in order if item.is_asked}
    answers, blank = premises.given, asked - premises.given.keys()
    failed: set[str] = set()
    for _ in range(MOST_ROUNDS):
        evaluator = Evaluator(definition, answers, premises.budget, failed, premises.is_lenient)
        sheet = _round(definition, order, premises, evaluator, blank)
        still_blank = asked & (sheet.shown | sheet.undecided) - sheet.answers.keys()
        found = sheet.answers, still_blank, _failed_calculations(order, sheet)
        if found == (answers, blank, failed) or not has_expressions:
            return sheet
        answers, blank, failed = found
    return _round(definition, order, premises, None, blank)


def sum_of_weights(definition: Definition, sheet: Sheet) -> Number | None:
    """None rather than a low score, if a scored question that was asked has no weighted answer."""
    weights: list[float] = []
    for item in definition.addends():
        if item.link_id in sheet.spare or item.link_id not in sheet.shown | sheet.undecided:
            continue
        weighted = item.weights_of(sheet.answers.get(item.link_id, []))
        if not weighted:
            return None
        weights += weighted
    return plain_number(sum(weights)) if weights else None


def _round(
    definition: Definition,
    order: list[Item],
    premises: Premises,
    evaluator: Evaluator | None,
    blank: set[str],
) -> Sheet:
    """`evaluator` and `blank` are as the round before left them."""
    sheet = Sheet(spare=premises.spare)
    items, parents = definition.by_link_id(), definition.parents()
    for item in order:
        link_id, parent = item.link_id, parents.get(item.link_id)
        is_opened = link_id in premises.opened
        failed_gates = _failed_calculations(
            [items[each.question] for each in item.conditions], sheet
        )
        is_enabled = item.is_enabled_by(sheet.answers, items)
        applies = _has_its_place(item, parent, sheet) and (is_enabled or bool(failed_gates))
        if not applies and not is_opened:
            sheet.undecided |= {link_id} if _hangs_on_a_blank(item, parent, sheet) else set()
            continue
        answers = premises.given.get(link_id) if item.is_asked else item.fixed
        try:
            if failed_gates and not is_enabled:
                raise lacking(min(failed_gates))
            if item.has_expression:
                if evaluator is None:
                    raise Unevaluable(phrase("never settles on a value"))
                if item.enabled_if and not is_opened and not evaluator.holds(item):
                    sheet.undecided |= {link_id} if evaluator.hangs_on(item) & blank else set()
                    continue
                if item.calculation:
                    is_pinned = link_id in premises.pinned
                    answers = premises.pinned[link_id] if is_pinned else evaluator.calculate(item)
        except Unevaluable as failure:  # a question is asked rather than skipped
            sheet.failures[link_id] = failure
        if item.is_total and not item.calculation and definition.total_rule != "none":
            total = sum_of_weights(definition, sheet)
            answers = None if total is None else [number_as_answer(item, total)]
        sheet.shown.add(link_id)
        if answers and link_id not in sheet.spare:
            sheet.answers[link_id] = answers
    return sheet


def _failed_calculations(items: list[Item], sheet: Sheet) -> set[str]:
    return {item.link_id for item in items if item.calculation and item.link_id in sheet.failures}


def _has_its_place(item: Item, parent: Item | None, sheet: Sheet) -> bool:
    if parent is None or not parent.is_asked:
        return parent is None or parent.link_id in sheet.shown
    # FHIR hangs a question's children on its answer, so they need one.
    answers = sheet.answers.get(parent.link_id, [])
    return item.under in answers if item.under else bool(answers)


def _hangs_on_a_blank(item: Item, parent: Item | None, sheet: Sheet) -> bool:
    gates = {each.question for each in item.conditions if each.operator != "exists"}
    gates |= {parent.link_id} if parent and parent.is_asked else set()
    is_blank = (gate in sheet.shown and gate not in sheet.answers for gate in gates)
    is_beyond = bool(gates & sheet.undecided) or bool(parent and parent.link_id in sheet.undecided)
    return any(is_blank) or is_beyond
