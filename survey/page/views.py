"""The page behind a link. What it shows depends on who is there: see `visitor` and `gate`."""

import logging
import re
from dataclasses import replace
from typing import Any

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.functional import Promise
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from inbox.background.diagnosis import as_failure
from survey.links import drafts, tokens
from survey.models import Notice
from survey.page import (
    closed_pages,
    declining,
    form_page,
    gate,
    helped,
    next_survey,
    not_me,
    rendering,
    withdrawing,
)
from survey.page.filled_form import Sitting
from survey.page.visit import Visit
from survey.page.visitor import Visitor
from survey.patients import declines, names

logger = logging.getLogger(__name__)

# A messenger takes a full stop, a bracket or a Korean word after it into the link.
AFTER_THE_TOKEN = re.compile(r"[^\w-].*", re.ASCII | re.DOTALL)
SIDE_PAGES = (not_me.PAGE, declining.PAGE, withdrawing.PAGE, next_survey.PAGE)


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
    link = tokens.find(token)
    if link is None or (live := link.assignment.form.questionnaire) is None:
        return closed_pages.unknown(request)
    survey = link.assignment
    if not isinstance(link, Notice):
        return helped.respond(Visit(request, token, survey, live), link)
    visitor = Visitor.at(request, survey.recipient.account)
    request.visitor = visitor  # type: ignore[attr-defined]
    visit = Visit(request, token, survey, live, visitor.author)
    return visitor.remember(_at_a_notice(visit, link, visitor))


def _at_a_notice(visit: Visit, notice: Notice, visitor: Visitor) -> HttpResponse:
    request, reason = visit.request, tokens.why_closed(notice)
    side_page = next((name for name in SIDE_PAGES if name in request.GET), None)
    is_in_use = reason not in tokens.ENDED_FOR_GOOD
    if side_page == not_me.PAGE:
        return not_me.respond(visit, notice, visitor)
    # A page that only says why the link has closed shows nothing of her.
    is_private = is_in_use and (side_page or reason in (None, "answered"))
    if is_private and (asking := gate.ask(visit, visitor)):
        return asking
    if side_page and is_in_use:
        return _side_page(request, side_page, notice, visitor)
    if reason and (side_page or not rendering.posted(request)):
        return closed_pages.as_it_stands(request, notice, reason, visitor)
    visit = replace(visit, author=visitor.author)  # she may have passed the gate just now
    return _take(visit) if request.method == "POST" else _show(visit, notice)


def _side_page(request: HttpRequest, name: str, notice: Notice, visitor: Visitor) -> HttpResponse:
    if name == declining.PAGE:
        return declining.respond(request, notice)
    if name == withdrawing.PAGE:
        return withdrawing.respond(request, notice.assignment, visitor)
    return next_survey.respond(request, notice.assignment, visitor)


def _show(visit: Visit, notice: Notice) -> HttpResponse:
    survey = visit.survey
    if declines.Scope.SURVEY in declines.of_survey(survey).declined:
        return declining.show(visit.request, notice)
    draft = drafts.of(survey, visit.author)
    version = visit.live
    if draft and draft.questionnaire_id != version.pk:
        version = draft.questionnaire
    return _form(
        visit,
        visit.sitting(version, drafts.on(version, draft)),
        form_page.SAVED if draft else None,
        is_begun_elsewhere=draft is None and survey.drafts.exists(),
        has_consents_along=next_survey.AGREED in visit.request.GET,
    )


def _form(visit: Visit, sitting: Sitting, status: Promise | None, **context: Any) -> HttpResponse:
    name = names.masked(visit.survey.recipient.name)
    context |= {"patient_name": name, "can_decline": True, "can_disown": not name}
    return form_page.show(sitting, visit.survey.form.title, status, **context)


def _take(visit: Visit) -> HttpResponse:
    request, version = visit.request, visit.version_begun()
    draft = drafts.of(visit.survey, visit.author)
    sitting = visit.sitting(version, drafts.on(version, draft))
    if not sitting.is_from_the_page:  # it would be stored as a response without answers
        return closed_pages.refusal(request, 400)
    if sitting.is_ready:
        was_taken = visit.store(sitting)
    else:
        changes, consents = sitting.changes_to_save, sitting.required_consents
        was_taken = drafts.save(
            visit.token, visit.author, version, changes, consents, sitting.is_send
        )

    if not was_taken and (reason := visit.why_closed_by_now()):
        return _closed_meanwhile(visit, reason, visit.sitting(version))
    status = form_page.SAVED if was_taken else form_page.NEEDS_CONSENT
    if sitting.is_sync:
        return form_page.sync(sitting, status)
    is_all_saved = not sitting.is_send and not sitting.too_long
    if was_taken and (sitting.is_ready or is_all_saved):
        return rendering.back_to_the_link(request, sitting.language)
    # Her blanks can wait while her draft holds them: if she leaves, that is followed up.
    insists = bool(draft and draft.was_sent and not sitting.changes)
    is_followed_up = visit.follow_up_if_held_back(sitting, was_taken and not insists)
    return _form(visit, sitting, status, is_followed_up=is_followed_up)


def _closed_meanwhile(visit: Visit, reason: str, sitting: Sitting) -> HttpResponse:
    if sitting.is_sync:
        return form_page.sync_when_closed(sitting)
    if visit.loses_nothing(sitting, reason):
        return rendering.back_to_the_link(visit.request, sitting.language)
    is_followed_up = visit.follow_up(sitting)
    is_urgent = sitting.is_urgent or is_followed_up
    return closed_pages.not_stored(visit.request, reason, is_urgent, is_followed_up)
