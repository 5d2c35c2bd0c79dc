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
from survey.page import closed_pages, form_page, gate, helped, next_survey, opting_out, rendering
from survey.page.filled_form import FilledForm
from survey.page.visit import Visit
from survey.page.visitor import Visitor
from survey.patients import declines, names

logger = logging.getLogger(__name__)

# A messenger takes a full stop, a bracket or a Korean word after it into the link.
AFTER_THE_TOKEN = re.compile(r"[^\w-].*", re.ASCII | re.DOTALL)
SIDE_PAGES = (opting_out.NOT_ME, opting_out.DECLINE, opting_out.CONSENTS, next_survey.PAGE)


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
    link = tokens.find(token, with_questions=True)
    live = link.assignment.form.questionnaire if link else None
    if link is None or live is None:
        return closed_pages.unknown(request)
    survey = link.assignment
    if not isinstance(link, Notice):
        return helped.HelpedPage(Visit(request, token, survey, live), link).respond()
    visitor = Visitor.identify(request, survey.recipient.account)
    request.visitor = visitor  # type: ignore[attr-defined]
    visit = Visit(request, token, survey, live, visitor.author)
    return visitor.set_cookie(_respond_at_a_notice(visit, link, visitor))


def _respond_at_a_notice(visit: Visit, notice: Notice, visitor: Visitor) -> HttpResponse:
    request = visit.request
    why_closed = tokens.why_closed(notice)
    side_page = next((name for name in SIDE_PAGES if name in request.GET), None)
    if side_page == opting_out.NOT_ME:
        return opting_out.disown(visit, notice, visitor)

    if why_closed not in tokens.ENDED_FOR_GOOD:
        # A page that only says why the link has closed shows nothing private.
        is_private = side_page is not None or why_closed in (None, "answered")
        if is_private and (gate_page := gate.ask(visit, visitor)):
            return gate_page
        if side_page == opting_out.DECLINE:
            return opting_out.decline(request, notice)
        if side_page == opting_out.CONSENTS:
            return opting_out.withdraw(request, visit.survey, visitor)
        if side_page == next_survey.PAGE:
            return next_survey.respond(request, visit.survey, visitor)

    # Answers that are posted to a closed link are still read, because they may be urgent.
    if why_closed and (side_page or not rendering.fields_to_carry(request)):
        return closed_pages.link_closed(request, notice, why_closed, visitor)
    visit = replace(visit, author=visitor.author)  # the birth date may have been given just now
    return _handle_post(visit) if request.method == "POST" else _handle_get(visit, notice)


def _handle_get(visit: Visit, notice: Notice) -> HttpResponse:
    survey = visit.survey
    if declines.Scope.SURVEY in declines.find_survey_refusals(survey).declined:
        return opting_out.show_declines(visit.request, notice)
    draft = drafts.find(survey, visit.author)
    version = visit.live
    if draft and draft.questionnaire_id != version.pk:
        version = draft.questionnaire
    return _show_form(
        visit,
        visit.read_form(version, drafts.saved_fields(draft, version)),
        form_page.SAVED if draft else None,
        is_begun_elsewhere=draft is None and survey.drafts.exists(),
        has_consents_along=next_survey.AGREED in visit.request.GET,
    )


def _handle_post(visit: Visit) -> HttpResponse:
    request = visit.request
    version = visit.posted_version()
    draft = drafts.find(visit.survey, visit.author)
    form = visit.read_form(version, drafts.saved_fields(draft, version))
    if not form.is_from_the_page:
        return closed_pages.refusal(request, 400)
    if form.is_ready and visit.store_response(form):
        return rendering.redirect(request, language=form.language)

    changes = {name: values for name, values in form.changes.items() if name not in form.too_long}
    is_saved = drafts.save(
        visit.token, visit.author, version, changes, form.required_consents, form.is_send
    )
    if not is_saved and (why_closed := visit.why_closed_by_now()):
        return _handle_late_post(visit, visit.read_form(version), why_closed)
    status = form_page.SAVED if is_saved else form_page.NEEDS_CONSENT
    if form.is_autosave:
        return form_page.reply_to_autosave(form, status)
    if is_saved and not form.is_send and not form.too_long:
        return rendering.redirect(request, language=form.language)
    # Blanks in a saved draft count as urgent only if the patient sends them again, or leaves.
    is_sent_again = bool(draft and draft.was_sent and not form.changes)
    is_followed_up = visit.follow_up_if_held_back(form, is_final=is_sent_again or not is_saved)
    return _show_form(visit, form, status, is_followed_up=is_followed_up)


def _handle_late_post(visit: Visit, form: FilledForm, why_closed: str) -> HttpResponse:
    if form.is_autosave:
        return form_page.reply_to_late_autosave(form)
    if visit.loses_nothing(form, why_closed):
        return rendering.redirect(visit.request, language=form.language)
    is_followed_up = visit.follow_up(form, is_final=form.is_send)
    is_urgent = form.is_urgent or is_followed_up
    is_reviewed = visit.review(form)
    return closed_pages.not_stored(
        visit.request, why_closed, is_urgent, is_followed_up, is_reviewed
    )


def _show_form(
    visit: Visit, form: FilledForm, status: Promise | None, **context: Any
) -> HttpResponse:
    name = names.masked(visit.survey.recipient.name)
    context |= {"patient_name": name, "can_decline": True, "can_disown": not name}
    return form_page.show(form, visit.survey.form.title, status, **context)
