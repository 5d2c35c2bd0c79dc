"""The page behind a link. The token is its only credential."""

import logging
import re

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from inbox.background.diagnosis import as_failure
from survey import declines, drafts, links
from survey.models import Notice
from survey.page import closed_pages, declining, form_page, helped, rendering
from survey.page.sitting import Sitting
from survey.page.visit import Visit

logger = logging.getLogger(__name__)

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
    except OperationalError as error:
        logger.error("A patient's page could not be served: %s", as_failure(error).cause)
        return closed_pages.away(request)


def too_large(request: HttpRequest) -> HttpResponse:
    return closed_pages.refusal(request, 413)


def _respond(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find(token)
    if link is None:
        return closed_pages.unknown(request)
    if isinstance(link, Notice):
        is_declining = "decline" in request.GET
        if is_declining and not link.revoked_at:
            return declining.respond(request, link)
        if (is_declining or request.method != "POST") and (reason := links.why_closed(link)):
            return closed_pages.as_it_stands(request, link, reason)
    if (live := link.assignment.form.questionnaire) is None:
        return closed_pages.unknown(request)
    visit = Visit(request, token, link.assignment, live)
    if not isinstance(link, Notice):
        return helped.respond(visit, link)
    return _take(visit) if request.method == "POST" else _show(visit, link)


def _show(visit: Visit, notice: Notice) -> HttpResponse:
    survey = visit.survey
    if declines.Scope.SURVEY in declines.of(survey.patient_key, survey.subject):
        return declining.show(visit.request, notice)
    draft = drafts.of(survey)
    version = visit.live
    if draft and draft.questionnaire_id != version.pk:
        version = draft.questionnaire
    sitting = visit.sitting(version, drafts.on(version, draft))
    status = form_page.SAVED if draft else None
    return form_page.show(sitting, survey.form.title, status, can_decline=True)


def _take(visit: Visit) -> HttpResponse:
    request, version = visit.request, visit.version_begun()
    draft = drafts.of(visit.survey)
    sitting = visit.sitting(version, drafts.on(version, draft))
    if not sitting.is_from_the_page:  # it would be stored as a response without answers
        return closed_pages.refusal(request, 400)
    if sitting.is_ready:
        was_taken = visit.store(sitting)
    else:
        changes, consents = sitting.changes_to_save, sitting.required_consents
        was_taken = drafts.save(visit.token, version, changes, consents, sitting.is_send)

    if not was_taken and (reason := visit.why_closed_by_now()):
        return _closed_meanwhile(visit, reason, visit.sitting(version))
    status = form_page.SAVED if was_taken else form_page.NEEDS_CONSENT
    if sitting.is_sync:
        return form_page.sync(sitting, status)
    is_all_saved = not sitting.is_send and not sitting.too_long
    if was_taken and (sitting.is_ready or is_all_saved):
        return rendering.back_to_the_link(sitting.language)
    # Her blanks can wait while her draft holds them: if she leaves, that is followed up.
    insists = bool(draft and draft.was_sent and not sitting.changes)
    is_followed_up = visit.follow_up_if_held_back(sitting, was_taken and not insists)
    context = {"is_followed_up": is_followed_up, "can_decline": True}
    return form_page.show(sitting, visit.survey.form.title, status, **context)


def _closed_meanwhile(visit: Visit, reason: str, sitting: Sitting) -> HttpResponse:
    if sitting.is_sync:
        return form_page.sync_when_closed(sitting)
    if visit.loses_nothing(sitting, reason):
        return rendering.back_to_the_link(sitting.language)
    is_followed_up = visit.follow_up(sitting)
    is_urgent = sitting.is_urgent or is_followed_up
    return closed_pages.not_stored(visit.request, reason, is_urgent, is_followed_up)
