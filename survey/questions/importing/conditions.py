"""Whether a form's enableWhen can work."""

from collections import Counter
from graphlib import CycleError

from inbox.phrases import phrase
from survey.questions.answers import ORDERINGS, number_in, system_of
from survey.questions.importing.faults import about
from survey.questions.items import QUESTIONS, Condition, Definition, Item


def faults_in(definition: Definition, left_out: set[str]) -> list[str]:
    items = definition.by_link_id()
    counts = Counter(item.link_id for item in definition.all_items())
    if twice := [link_id for link_id, count in counts.items() if count > 1]:
        return [about(twice[:1], phrase("a repetition of another item takes this linkId"))]
    faults = []
    for item in items.values():
        for condition in item.conditions:
            if fault := _fault_of(condition, items.get(condition.question), left_out):
                faults.append(about([item.id_in_file], fault))
    if faults:
        return list(dict.fromkeys(faults))
    try:
        definition.in_order_of_dependence()
    except CycleError as cycle:
        return [about(cycle.args[1][1:], phrase("each waits for the other's answer"))]
    return []


def on_first_repetitions(definition: Definition) -> list[str]:
    """The items that stand outside a repeating group, and ask about an answer in it."""
    items = definition.all_items()
    copied = {item.copy_of for item in items}
    outside = (item for item in items if item.id_in_file not in copied)
    return [
        item.link_id for item in outside if copied & {each.question for each in item.conditions}
    ]


def _fault_of(condition: Condition, question: Item | None, left_out: set[str]) -> str:
    name = condition.question
    if question is None or question.kind not in QUESTIONS:
        return phrase(
            "its enableWhen refers to {question}, which is no question of this file", question=name
        )
    if question.id_in_file in left_out:
        return phrase(
            "its enableWhen refers to {question}, whose value we do not have", question=name
        )
    [(value_type, value)] = condition.answer.items()
    if condition.operator == "exists":
        if isinstance(value, bool):
            return ""
        return phrase("its enableWhen needs answerBoolean with `exists`")
    if question.options and condition.operator not in ORDERINGS:
        if _is_offered(condition, question):
            return ""
        return phrase(
            "its enableWhen names an answer that {question} does not offer", question=name
        )
    if question.kind == "quantity" or value_type == "valueQuantity":
        units = question.unit_codes
        unit = value.get("code") if isinstance(value, dict) else None
        if len(units) != 1 or unit not in (None, *units):
            return phrase(
                "its enableWhen compares the answer to {question} without a common unit",
                question=name,
            )
    if question.is_numeric:
        fits = number_in(condition.answer) is not None
    else:
        expected = "string" if question.kind == "text" else question.kind
        fits = isinstance(value, str) and value_type.lower() == f"value{expected}".lower()
    if fits:
        return ""
    return phrase(
        "its enableWhen compares the answer to {question} with another type of value", question=name
    )


def _is_offered(condition: Condition, question: Item) -> bool:
    option = question.option_for(condition.answer)
    if option is None:
        return question.takes_other and "valueString" in condition.answer
    offered, wanted = system_of(option.answer), system_of(condition.answer)
    return not offered or not wanted or offered == wanted
