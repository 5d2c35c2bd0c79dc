"""A stored response as a FHIR R4 QuestionnaireResponse. Nothing is calculated again."""

from django.utils import timezone

from survey.models import Response
from survey.questions.answers import Answers, Json
from survey.questions.items import Definition, Item
from survey.questions.response_items import ResponseItems

UNKNOWN = {
    "extension": [
        {
            "url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason",
            "valueCode": "unknown",
        }
    ]
}
PATIENT_CONSENT = {"coding": [{"system": "http://loinc.org", "code": "59284-0"}]}


def resource(response: Response, survey_number: str) -> Json:
    definition = response.questionnaire.questions
    patient_number = response.assignment.recipient.account.patient_number
    subject = patient_number and {"type": "Patient", "identifier": {"value": patient_number}}
    authored = timezone.localtime(response.submitted_at).isoformat(timespec="seconds")
    consents = enumerate(response.content["consents"], 1)
    return _without_blanks(
        resourceType="QuestionnaireResponse",
        id=str(response.pk),
        contained=[_consent(number, each, subject, authored) for number, each in consents],
        identifier={"value": survey_number},
        questionnaire=definition.url
        and "|".join(filter(None, [definition.url, definition.version])),
        status="completed",
        subject=subject,
        authored=authored,
        item=_items(definition, response.content["answers"]),
    )


def _consent(number: int, consent: Json, subject: Json | None, authored: str) -> Json:
    terms = _without_blanks(code=consent["code"].strip(), display=consent["title"])
    return _without_blanks(
        resourceType="Consent",
        id=f"consent-{number}",
        status="active" if consent["agreed"] else "rejected",
        scope={"text": consent["title"] or consent["code"]},  # the hospital does not say which
        category=[PATIENT_CONSENT],
        patient=subject,
        dateTime=authored,
        sourceReference={"reference": "#"},
        policyRule=_without_blanks(coding=[terms], text=consent["text"]),
    )


def _items(definition: Definition, answers: Answers) -> list[Json]:
    """A required item that she is not asked must stand there, even without a value."""
    present = ResponseItems(definition, answers).by_link_id
    items, parents = definition.by_link_id(), definition.parents()

    def is_missing(item: Item) -> bool:
        parent = parents.get(item.link_id)
        has_place = parent is None or parent.link_id in present
        applies = has_place and not item.enabled_if and item.is_enabled_by(answers, items)
        is_ours_to_fill = bool(item.calculation) or (item.fixed == [] and item.kind != "group")
        return item.required and is_ours_to_fill and applies and item.link_id not in answers

    unknown = {link_id: [UNKNOWN] for link_id, item in items.items() if is_missing(item)}
    return ResponseItems(definition, answers | unknown).top


def _without_blanks(**element: object) -> Json:
    """FHIR allows no empty text or list."""
    return {name: value for name, value in element.items() if value}
