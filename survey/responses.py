"""A patient's answers: storing them, voiding them, and handing them to the hospital."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from inbox import ledger
from survey import events, fhir_response, keys, registration
from survey.catalogue import versions
from survey.events import Outcome
from survey.models import Assignment, Notice, Questionnaire, Response, Task
from survey.questions.sheet import Sheet
from survey.questions.urgency import Markable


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


def locked_if_open(token: str) -> Assignment | None:
    """The link's survey, held until the transaction ends."""
    if notice := notice_with(token):
        ledger.lock(notice.assignment.subject)
        notice = notice_with(token)
    return notice.assignment if notice and not why_closed(notice) else None


@transaction.atomic
def store(token: str, questionnaire: Questionnaire, sheet: Sheet, agreed: set[str]) -> bool:
    """False if the link has closed meanwhile, as it has for the second of two taps."""
    assignment = locked_if_open(token)
    if assignment is None:
        return False
    marks = versions.marks_for(questionnaire, assignment.form.questionnaire)
    outcome = {
        "urgent": Markable(questionnaire.questions).is_urgent(sheet, marks),
        "score": sheet.score,
        "scores": sheet.scores,
    }
    consents = [{**each, "agreed": each["code"] in agreed} for each in assignment.consents]
    Response.objects.create(
        assignment=assignment,
        questionnaire=questionnaire,
        content={"answers": sheet.answers, "consents": consents, **outcome},
    )
    registration.close(assignment, Task.Status.ANSWERED)
    events.queue_about(assignment, Outcome.ANSWERED, **outcome)
    return True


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
    return fhir_response.resource(response, survey_number) if response else None
