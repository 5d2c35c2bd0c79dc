"""A patient's answers: storing them, voiding them, and handing them to the hospital."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from inbox import ledger
from survey import events, keys, registration
from survey.events import Outcome
from survey.models import Assignment, Notice, Questionnaire, Response, Task
from survey.questions.answering import Sheet
from survey.questions.items import Answers, Definition, Item, answer_key


def notice_with(token: str) -> Notice | None:
    notices = Notice.objects.select_related("assignment__task", "assignment__form")
    return notices.filter(token_key=keys.link(token)).first()


def why_closed(notice: Notice) -> str | None:
    """Why the notice's link takes no answers, as a key of the page's texts."""
    task = notice.assignment.task
    if notice.revoked_at:
        return "revoked"
    if task.is_answered:
        return "answered"
    if task.status == Task.Status.CANCELLED:
        return "cancelled"
    return "expired" if task.is_expired or notice.expires_at <= timezone.now() else None


def store(token: str, questionnaire: Questionnaire, sheet: Sheet, agreed: set[str]) -> None:
    """Does nothing if the link has closed meanwhile, as it has for the second of two taps."""
    with transaction.atomic():
        if notice := notice_with(token):
            ledger.lock(notice.assignment.subject)
            notice = notice_with(token)
        if notice is None or why_closed(notice):
            return
        assignment = notice.assignment
        urgent = _is_urgent(sheet.answers, questionnaire, assignment.form.questionnaire)
        consents = [{**each, "agreed": each["code"] in agreed} for each in assignment.consents]
        Response.objects.create(
            assignment=assignment,
            questionnaire=questionnaire,
            content={
                "answers": sheet.answers,
                "score": sheet.score,
                "urgent": urgent,
                "consents": consents,
            },
        )
        registration.close(assignment, Task.Status.ANSWERED)
        events.queue_about(assignment, Outcome.ANSWERED, urgent=urgent, score=sheet.score)


def void(assignment: Assignment, response_id: int | None = None) -> bool:
    """Reopen the survey. Its links are revoked, since whoever answered still holds one.

    With `response_id`, only if that is still the response that stands.
    """
    meant = assignment.responses.filter(pk=response_id) if response_id else assignment.responses
    with transaction.atomic():
        ledger.lock(assignment.subject)
        if not meant.filter(voided_at=None).update(voided_at=timezone.now()):
            return False
        assignment.refresh_from_db()
        registration.revoke_links(assignment)
        if assignment.task.status == Task.Status.ANSWERED:  # not if it was also SUBMITTED
            assignment.task.move_to(Task.Status.OPEN)
        events.queue_about(assignment, Outcome.ANSWER_VOIDED)
    return True


def standing(subject: str) -> Response | None:
    """The survey's response, unless it was voided or retention has wiped it."""
    return Response.objects.filter(
        assignment__subject=subject, voided_at=None, content__isnull=False
    ).first()


def as_fhir(survey_number: str) -> dict[str, Any] | None:
    response = standing(keys.subject(survey_number))
    if response is None:
        return None
    definition = Definition.model_validate(response.questionnaire.definition)
    patient_number = response.assignment.recipient.account.patient_number
    resource = {
        "resourceType": "QuestionnaireResponse",
        "id": str(response.pk),
        "identifier": {"value": survey_number},
        "questionnaire": definition.url,
        "status": "completed",
        "subject": patient_number and {"type": "Patient", "identifier": {"value": patient_number}},
        "authored": timezone.localtime(response.submitted_at).isoformat(timespec="seconds"),
        "item": _fhir_items(definition.items, response.content["answers"]),
    }
    return _without_blanks(resource)


def _is_urgent(answers: Answers, *versions: Questionnaire | None) -> bool:
    marked = {key for version in versions if version for key in version.urgent_answers}
    given = {answer_key(link_id, each) for link_id, several in answers.items() for each in several}
    return bool(marked & given)


def _fhir_items(items: list[Item], answers: Answers) -> list[dict[str, Any]]:
    entries = []
    for item in items:
        children = _fhir_items(item.items, answers)
        entry: dict[str, Any] = {"linkId": item.link_id, "text": item.text}
        if given := answers.get(item.link_id):
            entry["answer"] = [given[0] | ({"item": children} if children else {}), *given[1:]]
        elif children:
            entry["item"] = children
        else:
            continue
        entries.append(_without_blanks(entry))
    return entries


def _without_blanks(element: dict[str, Any]) -> dict[str, Any]:
    """FHIR allows no empty text or list."""
    return {name: value for name, value in element.items() if value}
