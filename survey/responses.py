"""A patient's answers: storing them, voiding them, and handing them to the hospital."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.phrases import phrase
from survey import events, fhir_response, keys, links, registration
from survey.events import Outcome
from survey.follow_up import opening
from survey.links import notice_with as notice_with
from survey.links import why_closed as why_closed
from survey.models import Assignment, Draft, HelpedLink, Notice, Questionnaire, Response, Task
from survey.questions.sheet import Sheet


@transaction.atomic
def store(token: str, questionnaire: Questionnaire, sheet: Sheet, agreed: set[str]) -> bool:
    """False if the link has closed meanwhile, as it has for the second of two taps."""
    link = links.locked(token)
    if link is None or why_closed(link):
        return False
    assignment = link.assignment
    urgent = opening.urgent_content(assignment, questionnaire, sheet, is_final=True)
    outcome = {"urgent": bool(urgent), "score": sheet.score, "scores": sheet.scores}
    consents = [{**each, "agreed": each["code"] in agreed} for each in assignment.consents]
    content: dict[str, Any] = {"answers": sheet.answers, "consents": consents, **outcome}
    if isinstance(link, HelpedLink):
        content |= {"entered_by": link.entered_by, "helped_by": link.issued_by}
    response = Response.objects.create(
        assignment=assignment, questionnaire=questionnaire, content=content
    )
    notice = link if isinstance(link, Notice) else None
    if notice:  # her page held the draft, so the response is its last word
        Draft.objects.filter(assignment=assignment, questionnaire=questionnaire).delete()
    registration.close(assignment, Task.Status.ANSWERED)
    entered_by = content.get("entered_by")
    events.queue_about(assignment, Outcome.ANSWERED, entered_by=entered_by, **outcome)
    if urgent:
        opening.of_response(response, urgent, notice)
    return True


@transaction.atomic
def follow_up_unstored(
    token: str, questionnaire: Questionnaire, sheet: Sheet, has_consented: bool, is_final: bool
) -> bool:
    """For answers that were refused or held back. True if one is urgent, and staff will see it.

    Without her required consents, only what is urgent is kept. See `findings.of` for `is_final`.
    """
    link = links.locked(token)
    if link is None:
        return False
    survey, closed = link.assignment, why_closed(link)
    notice = link if isinstance(link, Notice) else None
    urgent = opening.urgent_content(survey, questionnaire, sheet, is_final)
    if urgent is None:
        return False
    content = replace(
        urgent,
        why_unstored=closed or (opening.HELD_BACK if has_consented else opening.NO_CONSENT),
        entered_by=link.entered_by if isinstance(link, HelpedLink) else "",
        answers=urgent.answers if has_consented else [],
    )
    opening.of_unstored(survey, content, notice)
    if notice and has_consented and not closed:  # her draft holds the same answers
        Draft.objects.filter(assignment=survey).update(idle_since=None)
    return True


def void(assignment: Assignment, response_id: int | None = None) -> bool:
    """Reopen the survey. Its links are revoked, since whoever answered still holds one.

    With `response_id`, only if that is still the response that stands.
    """
    meant = assignment.responses.filter(pk=response_id) if response_id else assignment.responses
    with transaction.atomic():
        ledger.lock(assignment.subject)
        response = meant.filter(voided_at=None).first()
        if response is None:
            return False
        assignment.responses.filter(pk=response.pk).update(voided_at=timezone.now())
        assignment.refresh_from_db()
        registration.revoke_links(assignment)
        if assignment.task.status == Task.Status.ANSWERED:  # not if it was also SUBMITTED
            assignment.task.move_to(Task.Status.OPEN)
        events.queue_about(assignment, Outcome.ANSWER_VOIDED, voided_scores=_scores_of(response))
        if response.content and response.content["urgent"]:  # before 1.5.0 it got no follow-up
            opening.of_response(response, opening.Content(urgent=[]))
    return True


def _scores_of(response: Response) -> dict[str, float]:
    """By name, with the total as `score`. There are none once the response is wiped."""
    content = response.content or {}
    total = {} if content.get("score") is None else {"score": content["score"]}
    return {**total, **(content.get("scores") or {})}


def standing(subject: str) -> Response | None:
    """The survey's response, unless it was voided or retention has wiped it."""
    return Response.objects.filter(
        assignment__subject=subject, voided_at=None, content__isnull=False
    ).first()


def was_wiped(survey_number: str) -> bool:
    """True if the survey has a response, but retention has wiped its answers."""
    return Response.objects.filter(
        assignment__subject=keys.subject(survey_number), voided_at=None, content__isnull=True
    ).exists()


def as_fhir(survey_number: str, reader: audit.Actor | None = None) -> dict[str, Any] | None:
    """The survey's response, if it has one. The read is audited, as the shell's user by default."""
    subject = keys.subject(survey_number)
    response = standing(subject)
    if response is None:
        return None
    resource = fhir_response.resource(response, survey_number)
    which = phrase("response {id}", id=response.pk)
    audit.record(reader or audit.shell_user(), phrase("read answers"), which, subjects=[subject])
    return resource
