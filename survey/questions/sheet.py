"""Going through a form with given answers: which items apply, and what is calculated."""

from dataclasses import dataclass, field

from survey.questions.answers import Answers, Number, plain_number
from survey.questions.fhirpath.engine import Unevaluable
from survey.questions.fhirpath.evaluator import Budget, Evaluator
from survey.questions.fhirpath.values import number_as_answer
from survey.questions.items import Definition, Item

MOST_ROUNDS = 30


@dataclass
class Sheet:
    answers: Answers = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # by link id; a key of the page's texts
    shown: set[str] = field(default_factory=set)
    undecided: set[str] = field(default_factory=set)  # hidden only because a question is blank
    score: Number | None = None
    scores: dict[str, Number] = field(default_factory=dict)
    unanswered: list[str] = field(default_factory=list)
    spare: set[str] = field(default_factory=set)  # in a repetition that she has not begun
    failures: dict[str, Unevaluable] = field(default_factory=dict)
    # With her blanks filled in, in several ways. What holds in all of them is certain.
    completions: list["Sheet"] = field(default_factory=list)


def settled(definition: Definition, given: Answers, spare: set[str], budget: Budget) -> Sheet:
    """An expression may read any answer, so the form is gone through until nothing changes."""
    order = definition.in_order_of_dependence()
    has_expressions = any(item.calculation or item.enabled_if for item in order)
    before = given
    for _ in range(MOST_ROUNDS):
        sheet = _round(definition, order, given, spare, Evaluator(definition, before, budget))
        if sheet.answers == before or not has_expressions:
            return sheet
        before = sheet.answers
    return _round(definition, order, given, spare, None)


def sum_of_weights(definition: Definition, sheet: Sheet) -> Number | None:
    """None rather than a low score, if a scored question that was asked has no weighted answer."""
    weights: list[float] = []
    for item in definition.scored():
        if item.link_id in sheet.spare or item.link_id not in sheet.shown | sheet.undecided:
            continue
        chosen = [item.chosen(answer) for answer in sheet.answers.get(item.link_id, [])]
        weighted = [option.weight for option in chosen if option and option.weight is not None]
        if not chosen or len(weighted) < len(chosen):
            return None
        weights += weighted
    return plain_number(sum(weights)) if weights else None


def _round(
    definition: Definition,
    order: list[Item],
    given: Answers,
    spare: set[str],
    evaluator: Evaluator | None,
) -> Sheet:
    sheet = Sheet(spare=spare)
    items, parents = definition.by_link_id(), definition.parents()
    for item in order:
        parent = parents.get(item.link_id)
        if not (_has_its_place(item, parent, sheet) and item.is_enabled_by(sheet.answers, items)):
            if _hangs_on_a_blank(item, parent, sheet):
                sheet.undecided.add(item.link_id)
            continue
        answers = given.get(item.link_id) if item.is_asked else item.fixed
        try:
            if item.calculation or item.enabled_if:
                if evaluator is None:
                    raise Unevaluable("never settles on a value")
                if item.enabled_if and not evaluator.holds(item):
                    continue
                answers = evaluator.calculate(item) if item.calculation else answers
        except Unevaluable as failure:  # a question is asked rather than skipped
            sheet.failures[item.link_id] = failure
        if item.is_total and not item.calculation and definition.total_rule != "none":
            total = sum_of_weights(definition, sheet)
            answers = None if total is None else [number_as_answer(item, total)]
        sheet.shown.add(item.link_id)
        if answers and item.link_id not in spare:
            sheet.answers[item.link_id] = answers
    return sheet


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
