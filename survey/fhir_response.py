"""A stored response as a FHIR R4 QuestionnaireResponse. Nothing is calculated again."""

from django.utils import timezone

from survey.models import Response
from survey.questions.answers import Answers, Json
from survey.questions.items import QUESTIONS, Definition, Item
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
    items = definition.by_link_id()
    answers = dict(answers)

    def complete(item: Item) -> None:
        """What is required must stand wherever its parent does."""
        within = list(item.descendants())
        is_begun = any(each.is_asked and each.link_id in answers for each in within)
        if (
            item.kind == "group"
            and not is_begun
            and any(each.is_asked and each.required for each in within)
        ):
            for each in within:  # she left it out, and a calculation must not bring it in
                answers.pop(each.link_id, None)
        if item.enabled_if and item.link_id not in answers and not is_begun:
            return  # we no longer know whether it applied
        if not item.is_enabled_by(answers, items):
            return
        if item.required and item.kind in QUESTIONS and not item.is_asked:
            answers.setdefault(item.link_id, [UNKNOWN])
        is_there = any(each.link_id in answers for each in (item, *within))
        for child in item.items if is_there or (item.required and not item.is_asked) else []:
            complete(child)

    for item in definition.items:
        complete(item)
    return ResponseItems(definition, answers).top


def _without_blanks(**element: object) -> Json:
    """FHIR allows no empty text or list."""
    return {name: value for name, value in element.items() if value}
