"""A patient's answers: storing them, voiding them, and handing them to the hospital."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.phrases import phrase
from survey.follow_up import opening
from survey.lifecycle import closing, events
from survey.lifecycle.events import Outcome
from survey.links import drafts, tokens
from survey.links.tokens import why_closed
from survey.models import (
    Assignment,
    Concern,
    Draft,
    HelpedLink,
    Notice,
    Questionnaire,
    Response,
    Task,
    hashes,
)
from survey.patients import accounts, survey_updates
from survey.questions.answering.sheet import Sheet
from survey.reporting import fhir_response


@transaction.atomic
def store(
    token: str,
    questionnaire: Questionnaire,
    sheet: Sheet,
    agreed: set[str],
    author: drafts.Author | None = None,
    is_by_proxy: bool = False,
) -> bool:
    """False if the link has closed meanwhile, as it has for the second of two taps."""
    link, author = tokens.locked(token), author or drafts.Author()
    if link is None or why_closed(link):
        return False
    assignment = link.assignment
    urgent = opening.urgent_content(assignment, questionnaire, sheet, is_final=True)
    outcome = {"urgent": bool(urgent), "score": sheet.score, "scores": sheet.scores}
    consents = [{**each, "agreed": each["code"] in agreed} for each in assignment.consents]
    content: dict[str, Any] = {"answers": sheet.answers, "consents": consents, **outcome}
    if entered_by := _enterer(link, is_by_proxy):
        content["entered_by"] = entered_by
    notice = link if isinstance(link, Notice) else None
    if isinstance(link, HelpedLink):
        content["helped_by"] = link.issued_by
    else:
        content["browser"] = author.browser
        draft = drafts.of(assignment, author)
        if draft and draft.questionnaire_id == questionnaire.pk:
            draft.delete()  # her page held it, so the response is its last word
    response = Response.objects.create(
        assignment=assignment, questionnaire=questionnaire, content=content
    )
    closing.close(assignment, Task.Status.ANSWERED)
    events.queue_about(assignment, Outcome.ANSWERED, entered_by=entered_by or None, **outcome)
    if urgent:
        opening.of_response(response, replace(urgent, browser=author.owns[0]), notice, author.owns)
    return True


@transaction.atomic
def follow_up_unstored(
    token: str,
    questionnaire: Questionnaire,
    sheet: Sheet,
    why: str,
    *,
    has_consented: bool,
    is_final: bool,
    author: drafts.Author,
    is_by_proxy: bool,
) -> bool:
    """For answers that were refused or held back. True if one is urgent, and staff will see it.

    `why` is one of `opening.UNFINISHED`, and counts unless the link has closed. Without her
    required consents, only what is urgent is kept. See `findings.of` for `is_final`.
    """
    link = tokens.locked(token)
    if link is None:
        return False
    survey, why = link.assignment, why_closed(link) or why
    notice = link if isinstance(link, Notice) else None
    urgent = opening.urgent_content(survey, questionnaire, sheet, is_final)
    if urgent is None:
        return False
    content = replace(
        urgent,
        why_unstored=why,
        entered_by=_enterer(link, is_by_proxy),
        answers=urgent.answers if has_consented else [],
        browser=author.owns[0],
    )
    opening.of_unstored(survey, content, notice, author.owns)
    if notice and why == opening.HELD_BACK and (draft := drafts.of(survey, author)):
        Draft.objects.filter(pk=draft.pk).update(idle_since=None)  # it holds the same answers
    return True


def _enterer(link: tokens.Link, is_by_proxy: bool) -> str:
    if isinstance(link, HelpedLink):
        return str(link.entered_by)
    return Draft.PROXY if is_by_proxy else ""


def void(assignment: Assignment, response_id: int | None = None) -> bool:
    """Reopen the survey. Its links are revoked, since whoever answered still holds one.

    If her mobile number has changed since, the new one is notified. With `response_id`,
    only if that is still the response that stands.
    """
    meant = assignment.responses.filter(pk=response_id) if response_id else assignment.responses
    with transaction.atomic():
        ledger.lock(assignment.subject)
        account = accounts.locked(assignment.patient_key)
        response = meant.filter(voided_at=None).first()
        if response is None or account is None:
            return False
        assignment.responses.filter(pk=response.pk).update(voided_at=timezone.now())
        assignment.refresh_from_db()
        closing.revoke_links(assignment)
        assignment.concerns.filter(kind=Concern.Kind.DOUBTFUL_ANSWER).delete()
        if assignment.task.status == Task.Status.ANSWERED:  # not if it was also SUBMITTED
            assignment.task.move_to(Task.Status.OPEN)
        events.queue_about(assignment, Outcome.ANSWER_VOIDED, voided_scores=_scores_of(response))
        if response.content and response.content["urgent"]:  # before 1.5.0 it got no follow-up
            opening.of_response(response, opening.Content(urgent=[]))
        survey_updates.to_survey(account, assignment)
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
        assignment__subject=hashes.subject(survey_number), voided_at=None, content__isnull=True
    ).exists()


def as_fhir(survey_number: str, reader: audit.Actor | None = None) -> dict[str, Any] | None:
    """The survey's response, if it has one. The read is audited, as the shell's user by default."""
    subject = hashes.subject(survey_number)
    response = standing(subject)
    if response is None:
        return None
    resource = fhir_response.resource(response, survey_number)
    which = phrase("response {id}", id=response.pk)
    audit.record(reader or audit.shell_user(), phrase("read answers"), which, subjects=[subject])
    return resource
