"""A patient's answers: storing them, voiding them, and handing them to the hospital."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.phrases import phrase
from survey.follow_up import opening
from survey.lifecycle import closing, events
from survey.lifecycle.events import Outcome
from survey.links import drafts, tokens
from survey.models import (
    Assignment,
    Concern,
    Draft,
    Enrolment,
    FollowUp,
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
from survey.reporting.submission import Submission
from survey.review import answers


@transaction.atomic
def store(
    token: str,
    questionnaire: Questionnaire,
    sheet: Sheet,
    agreed: set[str],
    author: drafts.Author | None = None,
    is_by_proxy: bool = False,
) -> bool:
    """Store a response. Return False if the link has closed, as for the second of two taps."""
    author = author or drafts.Author()
    link = tokens.find_and_lock(token)
    if link is None or tokens.why_closed(link):
        return False
    assignment = link.assignment
    urgent = opening.find_urgent(assignment, questionnaire, sheet, is_final=True)
    outcome = {"urgent": bool(urgent), "score": sheet.score, "scores": sheet.scores}
    consents = [{**each, "agreed": each["code"] in agreed} for each in assignment.consents]
    content: dict[str, Any] = {"answers": sheet.answers, "consents": consents, **outcome}
    if entered_by := who_entered(link, is_by_proxy):
        content["entered_by"] = entered_by
    if isinstance(link, HelpedLink):
        content["helped_by"] = link.issued_by
    else:
        content["browser"] = author.browser
        draft = drafts.find(assignment, author)
        if draft and draft.questionnaire_id == questionnaire.pk:
            draft.delete()  # its answers were on the page that was sent, so they need no follow-up
    response = Response.objects.create(
        assignment=assignment, questionnaire=questionnaire, content=content
    )
    closing.close(assignment, Task.Status.ANSWERED)
    details = {"entered_by": entered_by or None, "response_id": response.pk, **outcome}
    events.queue_about(assignment, Outcome.ANSWERED, **details)
    if urgent:
        notice = link if isinstance(link, Notice) else None
        urgent = replace(urgent, browser=author.saves_as)
        opening.open_or_add(assignment, urgent, notice, author.browsers, response)
    answers.open_if_needed(assignment, questionnaire, sheet, response)
    return True


def who_entered(link: tokens.Link, is_by_proxy: bool) -> str:
    """A key of `helped_links.ENTERERS`, or blank if the patient answered without help."""
    if isinstance(link, HelpedLink):
        return str(link.entered_by)
    return Draft.PROXY if is_by_proxy else ""


def void(assignment: Assignment, response_id: int | None = None) -> bool:
    """Void the survey's response and reopen the survey. Return False if there is none to void.

    The links are revoked, since whoever answered still holds one. If the patient's mobile number
    has changed, the new number is notified. With `response_id`, no other response is voided.
    """
    meant = assignment.responses.filter(pk=response_id) if response_id else assignment.responses
    with transaction.atomic():
        ledger.lock(assignment.subject)
        account = accounts.find_and_lock(assignment.patient_key)
        response = meant.filter(voided_at=None).first()
        if response is None or account is None:
            return False
        assignment.responses.filter(pk=response.pk).update(voided_at=timezone.now())
        assignment.refresh_from_db()
        closing.revoke_links(assignment)
        assignment.concerns.filter(kind=Concern.Kind.DOUBTFUL_ANSWER).delete()
        if assignment.task.status == Task.Status.ANSWERED:  # not if it was also SUBMITTED
            assignment.task.move_to(Task.Status.OPEN)
        events.queue_about(
            assignment,
            Outcome.ANSWER_VOIDED,
            voided_scores=_scores_of(response),
            response_id=response.pk,
        )
        if response.content and response.content["urgent"]:
            # A response from before 1.5.0 has no follow-up, and voiding would hide its urgency.
            empty = opening.Content(urgent=[]).dump()
            new = {"assignment": assignment, "group_id": assignment.group_id, "content": empty}
            FollowUp.objects.get_or_create(response=response, defaults=new)
        survey_updates.update_survey(account, assignment)
        # If its window has passed, the time point is now a missed one.
        Enrolment.objects.filter(surveys=assignment, is_cancelled=False).update(update_at=Now())
    return True


def _scores_of(response: Response) -> dict[str, float]:
    """The scores by name, with the total as `score`. A wiped response has none."""
    content = response.content or {}
    total = {} if content.get("score") is None else {"score": content["score"]}
    return {**total, **(content.get("scores") or {})}


def find_current(survey: Assignment) -> Response | None:
    """The survey's response, unless it was voided or retention has wiped it."""
    return survey.responses.filter(voided_at=None, content__isnull=False).first()


def was_wiped(survey_number: str, timepoint: str = "") -> bool:
    """True if the survey has a response, but retention has wiped its answers."""
    response = _find_newest(survey_number, timepoint)
    return response is not None and response.content is None


def as_fhir(
    survey_number: str, reader: audit.Actor | None = None, timepoint: str = ""
) -> dict[str, Any] | None:
    """The survey's response, if it has one. The read is audited, as the shell's user by default.

    Of a plan, it is the response to `timepoint`, or else the newest.
    """
    response = _find_newest(survey_number, timepoint)
    if response is None or response.content is None:
        return None
    patient = fhir_response.subject_by_number(response.assignment.recipient.account.patient_number)
    resource = fhir_response.build_resource(Submission.of(response), survey_number, patient)
    which, subject = phrase("response {id}", id=response.pk), response.assignment.subject
    audit.record(reader or audit.shell_user(), phrase("read answers"), which, subjects=[subject])
    return resource


def _find_newest(survey_number: str, timepoint: str) -> Response | None:
    rows = Response.objects.filter(
        assignment__subject=hashes.subject(survey_number), voided_at=None
    )
    if timepoint:
        rows = rows.filter(assignment__timepoint=timepoint)
    return max(rows, key=lambda response: response.submitted_at, default=None)
