"""Giving a form a new version of its questions."""

from django.db import transaction

from survey.models import Form, Questionnaire
from survey.questions import fhir_reader
from survey.questions.items import NUMERIC, Definition, plain_number


def import_questionnaire(form: Form, data: bytes, total_item: str = "") -> list[str]:
    """The lines of a report. Raises UnusableQuestionnaire, having changed nothing."""
    definition, remarks = fhir_reader.read(data, total_item)
    with transaction.atomic():
        form = Form.objects.select_for_update(no_key=True).get(pk=form.pk)
        earlier = form.questionnaire
        stored = definition.model_dump(mode="json", exclude_defaults=True)
        if earlier and earlier.definition == stored:
            same = f"Form {form.code} is at {earlier}, which has these very questions."
            return [same, *describe(definition), *remarks]
        marked = set(earlier.urgent_answers if earlier else [])
        still_offered = marked & set(definition.markable())
        form.questionnaire = Questionnaire.objects.create(
            form=form,
            version=earlier.version + 1 if earlier else 1,
            definition=stored,
            urgent_answers=sorted(still_offered),
        )
        form.save(update_fields=["questionnaire"])
    if lost := marked - still_offered:
        remarks.append(f"{len(lost)} answer(s) marked as urgent are gone. Mark their successors.")
    return [f"Form {form.code} is now at {form.questionnaire}.", *describe(definition), *remarks]


def describe(definition: Definition) -> list[str]:
    items = definition.by_link_id().values()
    lines = [f"Questions: {sum(item.is_asked for item in items)}."]
    scored = definition.scored()
    if not scored:
        lines.append("No option has a weight, so the form has no score.")
    else:
        lines += [
            f"Scored questions: {len(scored)} ({', '.join(item.link_id for item in scored)}).",
            f"Highest total: {plain_number(sum(item.highest_score for item in scored))}.",
        ]
    for item in items:
        if item.is_total:
            lines.append(f"Item {item.link_id} is the total score: computed, never asked.")
        elif scored and item.kind in NUMERIC and fhir_reader.READS_LIKE_TOTAL.search(item.text):
            lines.append(
                f"Item {item.link_id} reads like a total, but will be asked. If it is one, import "
                f"again, and name {item.link_id} as the total."
            )
    return lines
