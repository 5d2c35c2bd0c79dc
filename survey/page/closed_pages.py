"""The pages without questions. Each says what became of her answers, and no more."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from survey import responses
from survey.models import Notice, Task
from survey.page import rendering
from survey.page.language import Language

URGENCY_SHOWN_FOR = timedelta(days=1)
STATUS = {"answered": 200, "submitted": 200, "answered_before": 409, "unknown": 404, "away": 503}


def as_it_stands(request: HttpRequest, notice: Notice, reason: str) -> HttpResponse:
    survey = notice.assignment
    response = responses.standing(survey.subject) if reason == "answered" else None
    if response is None:
        is_hospitals = reason == "answered" and survey.task.status == Task.Status.SUBMITTED
        return _page(request, "submitted" if is_hospitals else reason, is_over=True)
    # That an answer was urgent is itself private, so the link does not show it for long.
    is_recent = timezone.now() - response.submitted_at < URGENCY_SHOWN_FOR
    return _page(
        request,
        reason,
        is_over=True,
        is_urgent=is_recent and response.content["urgent"],
        received_at=response.submitted_at,
    )


def not_stored(request: HttpRequest, reason: str, is_urgent: bool) -> HttpResponse:
    reason = "answered_before" if reason == "answered" else reason
    return _page(request, reason, is_over=True, is_urgent=is_urgent, carried=_posted(request))


def unknown(request: HttpRequest) -> HttpResponse:
    carried = _posted(request)
    return _page(request, "unknown", is_over=True, carried=carried, may_be_urgent=bool(carried))


def away(request: HttpRequest) -> HttpResponse:
    """We cannot see her marks, so everyone gets the contact."""
    return _page(request, "away", carried=_posted(request), can_retry=True, may_be_urgent=True)


def refusal(request: HttpRequest, status: int) -> HttpResponse:
    """Her post was not read. This asks no database, so the web server can call it at once."""
    return _page(request, "too_much" if status == 413 else "unread", status, may_be_urgent=True)


def _posted(request: HttpRequest) -> list[tuple[str, str]]:
    """They go on to the next page, in another language or at another try."""
    return [(name, value) for name, values in request.POST.lists() for value in values]


def _page(request: HttpRequest, reason: str, status: int = 0, **context: Any) -> HttpResponse:
    language = Language.wished(request)
    return rendering.page(
        "patient/closed.html",
        language,
        status or STATUS.get(reason, 410),
        title=language.texts[f"{reason}_title"],
        explanation=language.texts[reason],
        **context,
    )
