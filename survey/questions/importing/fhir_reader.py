"""Reading a FHIR R4 Questionnaire. All its meaning is honoured, remarked on or refused."""

from collections.abc import Iterable, Sequence
from itertools import chain

from inbox.phrases import phrase
from survey.questions.answers import Json
from survey.questions.fhirpath import scopes
from survey.questions.importing import conditions, files, logic, repetition, totals, trials
from survey.questions.importing.context import Reading
from survey.questions.importing.extensions import is_modified
from survey.questions.importing.faults import UnusableQuestionnaire, about
from survey.questions.importing.tree import MALFORMED, Tree, malformed
from survey.questions.items import Definition, Item, TotalRule


def read(
    data: bytes,
    total_item: str = "",
    total_rule: TotalRule = "",
    supplied: Iterable[Json] = (),
    former_total: Item | None = None,
    sum_of: Sequence[str] = (),
) -> tuple[Definition, list[str]]:
    """The questions, and remarks on what the operator should look at.

    `supplied` holds value sets and code systems, and is gone through only if one is needed.
    `sum_of` names the questions, or groups, whose weights add up to the total.
    """
    resources = files.resources_in(data)
    resource = files.questionnaire_among(resources)
    try:
        reading = Reading(resource, chain(resources, supplied))
        tree = Tree(reading, total_item, former_total, knows_addends=bool(sum_of))
        definition = _definition(resource, reading, tree, "sum" if sum_of else total_rule)
    except (*MALFORMED, RecursionError) as error:
        raise UnusableQuestionnaire(about([""], malformed(error))) from None
    definition.summed = totals.questions_named(definition, sum_of)
    if faults := conditions.faults_in(definition, reading.left_out):
        raise UnusableQuestionnaire(*faults)
    for link_id in conditions.on_first_repetitions(definition):
        reading.remarks.add(
            link_id, phrase("its enableWhen looks only at a repeated question's first answer")
        )

    if trials.names_used(definition, reading) & scopes.FILE:
        definition.file = resource
    if any(item.has_expression for item in definition.by_link_id().values()):
        definition.weight_url = reading.weight_url
    sheets = trials.run(definition, reading)
    if not tree.has_named_total:
        totals.find_among_calculated(definition, sheets, tree.has_foreign_scoring)
    totals.remark_on_scores(definition, sheets, reading)
    return definition, reading.remarks.lines()


def _definition(resource: Json, reading: Reading, tree: Tree, rule: TotalRule) -> Definition:
    if is_modified(resource) or resource.get("implicitRules"):
        raise UnusableQuestionnaire(
            phrase("The file has a modifierExtension or implicitRules, which changes its meaning.")
        )
    definition = Definition(
        language=str(resource.get("language") or ""),
        url=str(resource.get("url") or ""),
        version=str(resource.get("version") or ""),
        variables=logic.variables_of(resource, reading),
        items=tree.items(resource.get("item") or []),
        total_rule=rule,
    )
    items = definition.by_link_id()
    if tree.faults:
        raise UnusableQuestionnaire(*tree.faults)
    if tree.named_total and not tree.has_named_total:
        raise UnusableQuestionnaire(
            about([tree.named_total], phrase("it is named as the total, but is not in the file"))
        )
    if not any(item.is_asked for item in items.values()):
        raise UnusableQuestionnaire(phrase("The file has no question."))
    if resource.get("status") == "retired":
        reading.remarks.add("", phrase("its status is retired"))
    # Patients see the form's title, and none of the file's other descriptions.
    reading.remark_on_the_rest("", {"extension": resource.get("extension")})
    reading.remark_on_elements("", resource, "Questionnaire")
    totals.settle(definition, tree.marked_totals, tree.has_foreign_scoring, reading)
    definition.items = repetition.laid_out(definition.items, reading.remarks)
    # Fields were set unchecked, and what is stored must open again.
    return Definition.model_validate(definition.model_dump(warnings=False))
