"""What decides whether an item applies, and what gives a value to one that is not asked."""

from typing import Any

from inbox.phrases import phrase
from survey.questions.answers import Answer, Json, comparable
from survey.questions.fhirpath import values
from survey.questions.fhirpath.faults import Unevaluable
from survey.questions.importing.context import Reading
from survey.questions.importing.extensions import value_of
from survey.questions.importing.faults import CannotHonour
from survey.questions.items import QUESTIONS, Condition, Item, Variable

CALCULATIONS = ("calculatedExpression", "cqf-expression", "cqf-calculatedValue")
# Without these, the question would be another one.
WE_LACK = ("answerExpression", "answerOptionsToggleExpression", "subQuestionnaire")


def fhirpath_in(expression: Json | str | None) -> str:
    """Blank if it is in another language, such as CQL."""
    if isinstance(expression, dict) and expression.get("language") == "text/fhirpath":
        return str(expression.get("expression") or "")
    return ""


def variables_of(source: Json, reading: Reading) -> list[Variable]:
    """One that we cannot evaluate is missed only by an expression that uses it."""
    defined = (
        each.get("valueExpression", {}) for each in reading.extensions.take_all(source, "variable")
    )
    return [
        Variable(name=each["name"], expression=fhirpath_in(each))
        for each in defined
        if each.get("name") and fhirpath_in(each)
    ]


def conditions_of(link_id: str, source: Json, reading: Reading) -> list[Condition]:
    conditions = []
    for each in source.get("enableWhen") or []:
        [name] = (name for name in each if name.startswith("answer"))
        answer = {name.replace("answer", "value"): each[name]}
        comparable(answer)  # fails now, rather than in front of a patient
        question = str(each["question"])
        conditions.append(Condition(question=question, operator=each["operator"], answer=answer))
    if len(conditions) > 1 and source.get("enableBehavior") not in ("all", "any"):
        reading.remarks.add(
            link_id, phrase("there is no enableBehavior, so all conditions must hold")
        )
    return conditions


def take_calculation(item: Item, source: Json, reading: Reading) -> bool:
    """Whether it has one, in whatever language."""
    found = reading.extensions.take_all(source, *CALCULATIONS) if item.kind in QUESTIONS else []
    item.calculation = fhirpath_in(found[0].get("valueExpression")) if found else ""
    return bool(found)


def take_rule(item: Item, source: Json, reading: Reading) -> bool:
    """Its enableWhenExpression. False if it has one that we cannot evaluate."""
    found = reading.extensions.take_all(source, "enableWhenExpression")
    item.enabled_if = fhirpath_in(found[0].get("valueExpression")) if found else ""
    return bool(item.enabled_if) or not found


def require_nothing_we_lack(source: Json, reading: Reading) -> None:
    for name in WE_LACK:
        if reading.extensions.look(source, name):
            raise CannotHonour(phrase("it relies on {name}, which is not supported", name=name))


def initial_values(source: Json) -> list[Any]:
    selected = [each for each in source.get("answerOption") or [] if each.get("initialSelected")]
    return [value_of(entry) for entry in source.get("initial") or selected]


def fixed_answers(item: Item, initial: list[Any]) -> list[Answer]:
    """None at all if they do not fit the item."""
    try:
        answers = [values.as_answer(item, values.with_decimals(each)) for each in initial]
    except Unevaluable:
        return []
    return answers if item.repeats or len(answers) == 1 else []
