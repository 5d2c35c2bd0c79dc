"""Trying a form's expressions at import, since the library meets many faults only as it goes."""

from survey.questions import made_up, scoring
from survey.questions.fhirpath.engine import TooSlow, Unevaluable
from survey.questions.fhirpath.evaluator import Budget, Evaluator
from survey.questions.fhirpath.scopes import Scopes
from survey.questions.items import Definition, Item
from survey.questions.reading.context import Reading
from survey.questions.reading.faults import UnusableQuestionnaire
from survey.questions.sheet import Sheet, settled

MAX_CHARACTERS = 100_000  # parsing is slow


def names_used(definition: Definition, reading: Reading) -> set[str]:
    """The variables in all expressions. Raises UnusableQuestionnaire."""
    scopes, items = Scopes(definition), definition.by_link_id()
    owners: list[Definition | Item] = [definition, *items.values()]
    texts = {each.expression for owner in owners for each in owner.variables}
    if sum(map(len, texts | {text for _, _, text in _expressions(definition)})) > MAX_CHARACTERS:
        raise UnusableQuestionnaire(
            f"The expressions are over {MAX_CHARACTERS:,} characters in all."
        )
    known = {item.id_in_file for item in items.values()}
    names: set[str] = set()
    faults = []
    for item, role, expression in _expressions(definition):
        try:
            used = scopes.used_by(expression, item)
            if lacking := sorted(used.link_ids & reading.left_out):
                raise Unevaluable(f"needs item {lacking[0]}, whose value we do not have")
        except Unevaluable as fault:
            faults.append(f"Item {item.id_in_file}: its {role} {fault}.")
            continue
        names |= used.variables
        for link_id in sorted(used.link_ids - known):
            reading.remarks.add(
                item.id_in_file, f"an expression names {link_id}, which is no question here"
            )
        if expression == item.calculation and scoring.has_rule_for_blanks(used.calls):
            reading.remarks.add(
                item.id_in_file, "the expression has its own rule for blank answers"
            )
    if faults:
        raise UnusableQuestionnaire(*dict.fromkeys(faults))
    return names


def run(definition: Definition, reading: Reading) -> list[Sheet]:
    """A sheet for each way of answering everything. Raises UnusableQuestionnaire."""
    budget = Budget()  # the same as one patient's answers have
    answers = [made_up.answers(definition, way) for way in made_up.WAYS]
    sheets = [settled(definition, each, set(), budget) for each in answers]
    # As if nothing were hidden, so that an expression behind a condition is tried too.
    evaluators = [
        Evaluator(definition, given | sheet.answers, budget)
        for given, sheet in zip(answers, sheets, strict=True)
    ]
    faults = []
    for item, role, expression in _expressions(definition):
        outcomes = [_outcome(item, expression, each) for each in evaluators]
        failures = [each for each in outcomes if isinstance(each, Unevaluable)]
        met = [sheet.failures[item.link_id] for sheet in sheets if item.link_id in sheet.failures]
        if slow := [each for each in failures + met if isinstance(each, TooSlow)]:
            faults.append(f"Item {item.id_in_file}: its {role} {slow[0]}.")
        elif len(outcomes) in (len(failures), len(met)):
            faults.append(f"Item {item.id_in_file}: its {role} {(failures or met)[0]}.")
        elif failures:
            reading.remarks.add(item.id_in_file, f"with some answers the {role} {failures[0]}")
        elif expression == item.calculation and not any(outcomes):
            reading.remarks.add(item.id_in_file, "the expression gave no value in any trial")
    if faults:
        raise UnusableQuestionnaire(*dict.fromkeys(faults))
    return [scoring.note_scores(definition, sheet) for sheet in sheets]


def _expressions(definition: Definition) -> list[tuple[Item, str, str]]:
    return [
        (item, role, expression)
        for item in definition.by_link_id().values()
        for role, expression in (
            ("calculatedExpression", item.calculation),
            ("enableWhenExpression", item.enabled_if),
        )
        if expression
    ]


def _outcome(item: Item, expression: str, evaluator: Evaluator) -> object:
    try:
        return (
            evaluator.calculate(item) if expression == item.calculation else evaluator.holds(item)
        )
    except Unevaluable as failure:
        return failure
