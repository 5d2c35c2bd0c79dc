"""The patient's record: one page with the course of the answers, for a clinician or the patient."""

from collections import defaultdict
from itertools import islice
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.phrases import phrase
from survey.console import access, patients, reviews
from survey.lifecycle import orders
from survey.models import Assignment, Concern, FollowUp, Questionnaire, Response, Review, Task
from survey.questions.marks import own_words
from survey.record import agenda
from survey.record.course import Course

RECENT_WORDS = 5
RECENT_REVIEWS = 3


class Words(NamedTuple):
    response: Response
    question: str
    text: str


def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, access.READ_RECORD)
    account = access.patient_or_404(request, pk)
    is_copy, shows_all = "copy" in request.GET, "all" in request.GET

    hers = orders.surveys().filter(recipient__account=account)
    all_surveys = list(hers.exclude(task__status=Task.Status.WITHDRAWN))
    barred = access.barred_among(request, list({each.subject for each in all_surveys}))
    surveys = [each for each in all_surveys if each.subject not in barred]
    action = phrase("view patient's copy") if is_copy else phrase("view record")
    audit.record(audit.web_user(request), action, "", subjects=[each.subject for each in surveys])

    # The copy goes to the patient, so it leaves out what may be a stranger's.
    doubted = Concern.objects.filter(assignment__in=surveys, kind=Concern.Kind.DOUBTFUL_ANSWER)
    doubted_ids = set(doubted.values_list("assignment", flat=True))
    responses = _responses_to([x for x in surveys if not (is_copy and x.pk in doubted_ids)])
    words = _own_words(responses)
    shows_all |= is_copy
    context: dict[str, Any] = {
        "account": account,
        "is_copy": is_copy,
        "courses": [_describe(course, shows_all) for course in _courses_of(responses)],
        "words": words if shows_all else words[:RECENT_WORDS],
        "has_more_words": not shows_all and len(words) > RECENT_WORDS,
        "agendas": agenda.list_agendas(surveys),
        "doubted_ids": doubted_ids,
    }
    if not is_copy:
        context |= _for_staff(surveys) | patients.facts_context(account)
        context["has_other_departments"] = bool(barred)
    # The title names nobody, since a browser keeps it in its history.
    title = _("Your answers over time") if is_copy else _("Patient's record")
    return page(request, "survey/record/page.html", title, **context)


def _responses_to(surveys: list[Assignment]) -> list[Response]:
    """The responses, oldest first. Those to one version share it, so that it is parsed once."""
    by_id = {survey.pk: survey for survey in surveys}
    readable = Response.objects.filter(assignment__in=by_id, voided_at=None, content__isnull=False)
    responses = sorted(readable, key=lambda response: response.submitted_at)
    versions = Questionnaire.objects.in_bulk({each.questionnaire_id for each in responses})
    for response in responses:
        response.assignment = by_id[response.assignment_id]
        response.questionnaire = versions[response.questionnaire_id]
    return responses


def _courses_of(responses: list[Response]) -> list[Course]:
    """A course for each form. The form that was answered last comes first."""
    by_form = defaultdict(list)
    for response in reversed(responses):
        by_form[response.assignment.form].append(response)
    return [Course(form, newest_first[::-1]) for form, newest_first in by_form.items()]


def _describe(course: Course, shows_all: bool) -> dict[str, Any]:
    tables = list(course.tables() if shows_all else islice(course.tables(), 1))
    older = len(course.responses) - sum(len(table.responses) for table in tables)
    return {"course": course, "charts": course.charts(), "tables": tables, "older": older}


def _own_words(responses: list[Response]) -> list[Words]:
    return [
        Words(response, question, text)
        for response in reversed(responses)
        for question, text in own_words.find(
            response.questionnaire.questions, response.content["answers"]
        )
    ]


def _for_staff(surveys: list[Assignment]) -> dict[str, Any]:
    own = Review.objects.filter(assignment__in=surveys)
    follow_ups = FollowUp.objects.open().filter(assignment__in=surveys)
    return {
        "cards": reviews.cards_for(own.open()),
        "reviewed": own.exclude(note=None).order_by("-closed_at")[:RECENT_REVIEWS],
        "follow_ups": follow_ups.only("opened_at").order_by("pk"),
    }
