"""The page behind a notice's link. The token is its only credential: it sets no cookie."""

import re
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from inbox.telemetry import tracing
from survey import responses
from survey.models import Form, Notice, Questionnaire
from survey.page.blocks import Layout
from survey.page.texts import TEXTS
from survey.questions import answering
from survey.questions.items import Definition

URGENCY_SHOWN_FOR = timedelta(days=1)
STATUS_OF_CLOSED = {"answered": 200, "unknown": 404, "away": 503}
PRIVACY_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex, nofollow",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
}


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def questionnaire(request: HttpRequest, token: str) -> HttpResponse:
    try:
        response = _respond(request, token)
    except OperationalError:
        response = _closed(request, "away")
    for name, value in PRIVACY_HEADERS.items():
        response[name] = value
    return response


def _respond(request: HttpRequest, token: str) -> HttpResponse:
    notice = responses.notice_with(token)
    if notice is None:
        return _closed(request, "unknown")
    if reason := responses.why_closed(notice):
        return _closed(request, reason, notice)
    survey = notice.assignment
    version = _version_shown(request, survey.form)
    if version is None:
        return _closed(request, "unknown")

    texts = TEXTS[_language(request)]
    definition = Definition.model_validate(version.definition)
    layout = Layout(definition, request.POST, texts)
    sheet = answering.fill_in(definition, layout.typed)
    hidden = [name for link_id, name in layout.names.items() if link_id not in sheet.shown]
    if "which_apply" in request.POST:  # the page's script asks, so the rules stand only here
        return JsonResponse({"hidden": hidden})

    posted = request.method == "POST"
    consents = _consents(request, survey.consents, texts["consent_required"] if posted else "")
    blocks = layout.blocks(sheet.faults if posted else {})
    faults = [(each["name"], each["title"], each["fault"]) for each in consents if each["fault"]]
    faults += [
        (block.name, block.item.text, block.fault)
        for top in blocks
        for block in top.with_descendants()
        if block.fault
    ]
    if posted and not faults:
        agreed = {consent["code"] for consent in consents if consent["agreed"]}
        with tracing.span("store response", survey.trace_context):
            responses.store(token, version, sheet, agreed)
        return HttpResponseRedirect(f"?lang={_language(request)}", status=303)
    return _page(
        request,
        "patient/form.html",
        title=survey.form.title,
        version=version.version,
        content_language=definition.language,
        consents=consents,
        blocks=blocks,
        faults=faults,
        hidden=" ".join(hidden),
    )


def _version_shown(request: HttpRequest, form: Form) -> Questionnaire | None:
    """A patient who began before a new import finishes on the questions they saw."""
    shown = request.POST.get("version", "")
    begun = form.versions.filter(version=shown[:9]).first() if shown.isdecimal() else None
    return begun or form.questionnaire


def _consents(
    request: HttpRequest, asked: list[dict[str, Any]], fault: str
) -> list[dict[str, Any]]:
    consents = []
    for position, consent in enumerate(asked):
        name = f"consent{position}"
        agreed = bool(request.POST.get(name))
        is_missing = consent["required"] and not agreed
        consents.append({**consent, "name": name, "agreed": agreed, "fault": is_missing and fault})
    return consents


def _closed(request: HttpRequest, reason: str, notice: Notice | None = None) -> HttpResponse:
    texts = TEXTS[_language(request)]
    response = notice and reason == "answered" and responses.standing(notice.assignment.subject)
    # That an answer was urgent is itself private, so the link does not show it for long.
    is_recent = response and timezone.now() - response.submitted_at < URGENCY_SHOWN_FOR
    is_urgent = response and is_recent and response.content["urgent"]
    contact = settings.ENV.EMERGENCY_CONTACT if is_urgent else ""
    number = re.search(r"\+?\d[\d -]+\d", contact)
    return _page(
        request,
        "patient/closed.html",
        STATUS_OF_CLOSED.get(reason, 410),
        title=texts[f"{reason}_title"],
        explanation=texts[reason],
        contact=contact,
        number=number and number[0].replace(" ", ""),
    )


def _page(request: HttpRequest, template: str, status: int = 200, **context: Any) -> HttpResponse:
    language = _language(request)
    [other] = set(TEXTS) - {language}
    context |= {"language": language, "other_language": other, "t": TEXTS[language]}
    return HttpResponse(render_to_string(template, context), status=status)


def _language(request: HttpRequest) -> str:
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    wishes = [request.GET.get("lang", ""), *(tag[:2] for tag, _ in accepted)]
    return next((wish for wish in wishes if wish in TEXTS), "ko")
