"""The page behind a notice's link. The token is its only credential: it sets no cookie."""

import re

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.multipartparser import MultiPartParserError
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from inbox.telemetry import tracing
from survey import drafts, responses
from survey.catalogue import versions
from survey.models import Assignment, Questionnaire
from survey.page import closed_pages, form_page, rendering
from survey.page.sitting import Sitting

# A messenger takes a full stop, a bracket or a Korean word after it into the link.
AFTER_THE_TOKEN = re.compile(r"[^\w-].*", re.ASCII | re.DOTALL)


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def questionnaire(request: HttpRequest, token: str) -> HttpResponse:
    try:
        request.POST  # noqa: B018 (reading it is what raises)
    except SuspiciousOperation:
        return closed_pages.refusal(request, 413)
    except (BadRequest, MultiPartParserError):
        return closed_pages.refusal(request, 400)
    try:
        return _respond(request, AFTER_THE_TOKEN.sub("", token))
    except OperationalError:
        return closed_pages.away(request)


def too_large(request: HttpRequest) -> HttpResponse:
    return closed_pages.refusal(request, 413)


def _respond(request: HttpRequest, token: str) -> HttpResponse:
    notice = responses.notice_with(token)
    if notice and request.method != "POST" and (reason := responses.why_closed(notice)):
        return closed_pages.as_it_stands(request, notice, reason)
    if notice is None or (live := notice.assignment.form.questionnaire) is None:
        return closed_pages.unknown(request)
    if request.method == "POST":
        return _take(request, token, notice.assignment, live)

    draft = drafts.of(notice.assignment)
    version = draft.questionnaire if draft and draft.questionnaire_id != live.pk else live
    sitting = _sitting(request, notice.assignment, version, drafts.on(version, draft))
    return form_page.show(sitting, notice.assignment.form.title, "saved" if draft else "")


def _take(
    request: HttpRequest, token: str, survey: Assignment, live: Questionnaire
) -> HttpResponse:
    version = _version_begun(request, survey, live)
    sitting = _sitting(request, survey, version, drafts.on(version, drafts.of(survey)))
    if not sitting.is_from_the_page:  # it would be stored as a response without answers
        return closed_pages.refusal(request, 400)
    if "which_apply" in request.POST:
        return form_page.which_apply(sitting)
    if sitting.is_ready:
        with tracing.span("store response", survey.trace_context):
            was_taken = responses.store(token, version, sitting.sheet, sitting.agreed)
    else:
        was_taken = drafts.save(token, version, sitting.changes, sitting.required_consents)

    if not was_taken:
        notice = responses.notice_with(token)
        if reason := responses.why_closed(notice) if notice else "unknown":
            return _closed_meanwhile(request, reason, survey, _sitting(request, survey, version))
    status = "saved" if was_taken else "needs_consent"
    if sitting.is_sync:
        return form_page.sync(sitting, status)
    if was_taken and (sitting.is_ready or not sitting.is_send):
        return _as_it_stands(sitting)
    return form_page.show(sitting, survey.form.title, status)


def _closed_meanwhile(
    request: HttpRequest, reason: str, survey: Assignment, sitting: Sitting
) -> HttpResponse:
    if sitting.is_sync:
        return form_page.sync(sitting, "closed_meanwhile")
    stored = reason == "answered" and responses.standing(survey.subject)
    if stored and sitting.is_the_same_as(stored):
        return _as_it_stands(sitting)
    return closed_pages.not_stored(request, reason, sitting.is_urgent)


def _as_it_stands(sitting: Sitting) -> HttpResponse:
    return rendering.private(HttpResponseRedirect(f"?lang={sitting.language.tag}", status=303))


def _sitting(
    request: HttpRequest,
    survey: Assignment,
    version: Questionnaire,
    draft: drafts.Fields | None = None,
) -> Sitting:
    marks = versions.marks_for(version, survey.form.questionnaire)
    return Sitting(request, version, marks, survey.consents, draft)


def _version_begun(request: HttpRequest, survey: Assignment, live: Questionnaire) -> Questionnaire:
    """A patient who began before a new import finishes on the questions she saw."""
    shown = request.POST.get("version", "")
    if shown == str(live.version) or not shown.isdecimal():
        return live
    return survey.form.versions.filter(is_waiting=False, version=shown[:9]).first() or live
