"""Trying a form's expressions at import, since many faults show only on answers."""

from collections.abc import Iterator

from inbox.phrases import Phrase, phrase
from survey.questions.answering import sample_answers, scoring
from survey.questions.answering.blanks import Rules
from survey.questions.answering.sheet import Premises, Sheet, settled
from survey.questions.fhirpath.evaluator import Budget, Evaluator
from survey.questions.fhirpath.faults import TooSlow, Unevaluable, lacking
from survey.questions.fhirpath.parsing import Parsed
from survey.questions.fhirpath.scopes import Scopes
from survey.questions.fhirpath.values import number_as_answer
from survey.questions.importing import rule_search
from survey.questions.importing.context import Reading
from survey.questions.importing.faults import UnusableQuestionnaire, about
from survey.questions.items import Definition, Item

MAX_CHARACTERS = 100_000  # parsing is slow
FURTHER_TRIALS = 11
OWN_RULE = phrase("the expression has its own rule for blank answers")
CALCULATION, RULE = "calculatedExpression", "enableWhenExpression"


def names_used(definition: Definition, reading: Reading) -> set[str]:
    """The variables in all expressions. Raises UnusableQuestionnaire."""
    scopes, items = Scopes(definition), definition.by_link_id()
    owners: list[Definition | Item] = [definition, *items.values()]
    texts = {each.expression for owner in owners for each in owner.variables}
    if sum(map(len, texts | {text for _, _, text in _expressions(definition)})) > MAX_CHARACTERS:
        raise UnusableQuestionnaire(
            phrase("The expressions are over {most} characters in all.", most=f"{MAX_CHARACTERS:,}")
        )
    names: set[str] = set()
    faults = []
    for item, role, expression in _expressions(definition):
        try:
            used = scopes.checked(expression, item)
            if left_out := used.link_ids & reading.left_out:
                raise lacking(min(left_out))
        except Unevaluable as fault:
            faults.append(_refusal(item, role, fault))
            continue
        names |= used.variables
        for doubt in _doubts(used, items, scopes):
            reading.remarks.add(item.id_in_file, doubt)
    if faults:
        raise UnusableQuestionnaire(*dict.fromkeys(faults))
    return names


def run(definition: Definition, reading: Reading) -> list[Sheet]:
    """A sheet for each way of answering everything. Raises UnusableQuestionnaire."""
    budget = Budget()  # the same as one patient's answers have
    answers = [sample_answers.answers(definition, way) for way in sample_answers.WAYS]
    sheets = [settled(definition, Premises(each, budget=budget)) for each in answers]
    # As if nothing were hidden, so that an expression behind a condition is tried too.
    evaluators = [
        Evaluator(definition, given | sheet.answers, budget)
        for given, sheet in zip(answers, sheets, strict=True)
    ]
    ticked = Evaluator(
        definition, sheets[1].answers | sample_answers.with_two_ticks(definition), budget
    )
    takes_several = any(item.repeats and item.is_asked for item in definition.by_link_id().values())
    scopes, rules, faults = Scopes(definition), Rules(definition), []
    untrue: list[Item] = []
    for item, role, expression in _expressions(definition):
        outcomes = [_outcome(item, role, each) for each in evaluators]
        failures = [each for each in outcomes if isinstance(each, Unevaluable)]
        met = [sheet.failures[item.link_id] for sheet in sheets if item.link_id in sheet.failures]
        slow = [each for each in failures + met if isinstance(each, TooSlow)]
        try:
            if slow or len(outcomes) in (len(failures), len(met)):
                raise (slow or failures or met)[0]
            _require_reach(scopes.used_by(expression, item), evaluators)
            on_ticks = _outcome(item, role, ticked) if takes_several and not failures else None
            if isinstance(on_ticks, Unevaluable):
                reading.remarks.add(item.id_in_file, _fails_at_times(role, on_ticks))
            if failures:
                reading.remarks.add(item.id_in_file, _fails_at_times(role, failures[0]))
            elif role == CALCULATION:
                _judge_values(definition, item, outcomes, rules, reading)
            elif not any(outcomes) and not item.copy_of:
                untrue.append(item)
        except Unevaluable as fault:
            faults.append(_refusal(item, role, fault))
        if item.link_id in rules.authors_own:
            reading.remarks.add(item.id_in_file, OWN_RULE)
    faults += _never_true(definition, untrue, reading)
    if faults:
        raise UnusableQuestionnaire(*dict.fromkeys(faults))
    return [scoring.note_scores(definition, sheet) for sheet in sheets]


def faults_in(definition: Definition) -> list[str]:
    """Why an import would refuse the expressions of a version that is stored."""
    if not _expressions(definition):
        return []
    copy, reading = definition.model_copy(deep=True), Reading({}, [])
    try:
        names_used(copy, reading)
        run(copy, reading)
    except UnusableQuestionnaire as refusal:
        return list(refusal.args)
    return []


def _expressions(definition: Definition) -> list[tuple[Item, str, str]]:
    return [
        (item, role, expression)
        for item in definition.by_link_id().values()
        for role, expression in ((CALCULATION, item.calculation), (RULE, item.enabled_if))
        if expression
    ]


def _refusal(item: Item, role: str, fault: Unevaluable) -> str:
    # Translators: {role} is a name in FHIR. {fault} says what it does, as in "takes too long".
    return about([item.id_in_file], phrase("its {role} {fault}", role=role, fault=str(fault)))


def _fails_at_times(role: str, fault: Unevaluable) -> Phrase:
    return phrase("with some answers the {role} {fault}", role=role, fault=str(fault))


def _doubts(used: Parsed, items: dict[str, Item], scopes: Scopes) -> Iterator[Phrase]:
    for link_id in sorted(scopes.absent_from_form(used)):
        yield phrase("the expression goes without {item}, which is no question here", item=link_id)
    follow_ups = (each for item in items.values() if item.is_asked for each in item.descendants())
    is_shallow = used.skips_follow_ups and not used.calls & {"descendants", "answers"}
    if is_shallow and any(each.is_scored for each in follow_ups):
        yield phrase("repeat(item) does not reach a scored question that stands under a question")


def _outcome(item: Item, role: str, evaluator: Evaluator) -> object:
    try:
        return evaluator.calculate(item) if role == CALCULATION else evaluator.holds(item)
    except Unevaluable as failure:
        return failure


def _require_reach(used: Parsed, evaluators: list[Evaluator]) -> None:
    """A path that looks for a question in the wrong group leaves it out of a sum in silence."""
    if used.filters_by_value:  # it may have passed over the question for its answer
        return
    missed = set.intersection(*(each.missed_questions() for each in evaluators))
    if missed := missed & used.link_ids:
        raise Unevaluable(phrase("looks for {item} where it does not stand", item=min(missed)))


def _never_true(definition: Definition, untrue: list[Item], reading: Reading) -> list[str]:
    """The refusals for those items whose rule no further answers can make true either."""
    scopes, budget, faults = Scopes(definition), Budget(), []
    for item in untrue:
        verdict = rule_search.judge(definition, item, scopes.used_by(item.enabled_if, item), budget)
        if verdict is rule_search.Verdict.NEVER_TRUE:
            fault = Unevaluable(phrase("can never be true, so the item would never be shown"))
            faults.append(_refusal(item, RULE, fault))
        elif verdict is rule_search.Verdict.UNKNOWN:
            remark = phrase("no trial made its enableWhenExpression true; try it in the preview")
            reading.remarks.add(item.id_in_file, remark)
    return faults


def _judge_values(
    definition: Definition, item: Item, outcomes: list[object], rules: Rules, reading: Reading
) -> None:
    has_branches = "iif" in rules.uses[item.link_id].calls  # the trials may have missed one
    if not has_branches and _is_always_zero(definition, item, outcomes):
        item.calculation, item.fixed, item.is_total = "", [], False
        definition.total_rule = definition.total_rule or "own"
        reading.remarks.add(
            item.id_in_file, phrase("it is 0 whatever the answers, so it is left out")
        )
    elif not any(outcomes):
        reading.remarks.add(item.id_in_file, phrase("the expression gave no value in any trial"))


def _is_always_zero(definition: Definition, item: Item, outcomes: list[object]) -> bool:
    """As one is that was written for another shape of response than R4's."""
    zero = [number_as_answer(item, 0)]
    return all(outcome == zero for outcome in outcomes) and all(
        settled(definition, Premises(sample_answers.at(definition, position))).answers.get(
            item.link_id
        )
        == zero
        for position in range(1, FURTHER_TRIALS)
    )
