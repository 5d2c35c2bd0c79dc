"""The pages without questions. Each says what became of the answers, and whom to call."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from survey import responses
from survey.links import tokens
from survey.models import Assignment, Notice, Task
from survey.page import endings, next_survey, rendering
from survey.page.language import Language
from survey.page.visitor import Visitor

URGENCY_SHOWN_FOR = timedelta(days=1)

# What became of the posted answers.
NOT_STORED = pgettext_lazy(
    "patient", "The answers on your last page were not stored, and nobody will read them."
)
FOLLOWED_UP = pgettext_lazy(
    "patient",
    "The answers on your last page were not stored as this survey's. One may be urgent, "
    "so it has been put on the staff's list. Do not wait for them.",
)
TELL_STAFF = pgettext_lazy(
    "patient", "Your answers were not stored as this survey's. Please tell a member of staff."
)
NOT_CONFIRMED = pgettext_lazy(
    "patient", "We could not confirm that your answers are stored. This page still holds them."
)


def link_closed(
    request: HttpRequest, notice: Notice, reason: str, visitor: Visitor
) -> HttpResponse:
    survey = notice.assignment
    is_in_use = reason not in tokens.ENDED_FOR_GOOD
    choices = {"can_decline": is_in_use, "can_disown": is_in_use}
    response = responses.find_current(survey.subject) if reason == "answered" else None
    if response is None:
        is_submitted = reason == "answered" and survey.task.status == Task.Status.SUBMITTED
        ending = endings.SUBMITTED if is_submitted else endings.BY_REASON[reason]
        opens_at = survey.schedule.opens_at if reason == "early" else None
        return show(request, ending, opens_at=opens_at, **choices)
    # That an answer was urgent is itself private, so even its author soon stops seeing it.
    is_recent = timezone.now() - response.submitted_at < URGENCY_SHOWN_FOR
    return show(
        request,
        endings.ANSWERED,
        is_urgent=visitor.author.may_see(response) and is_recent and response.content["urgent"],
        received_at=response.submitted_at,
        more_surveys=len(next_survey.list_open(response, visitor)),
        can_withdraw=bool(survey.consents),
        **choices,
    )


def not_stored(
    request: HttpRequest, reason: str, is_urgent: bool, is_followed_up: bool
) -> HttpResponse:
    return show(
        request,
        endings.ANSWERED_BEFORE if reason == "answered" else endings.BY_REASON[reason],
        is_urgent=is_urgent,
        fate=FOLLOWED_UP if is_followed_up else NOT_STORED,
        carried=rendering.fields_to_carry(request),
    )


def after_help(request: HttpRequest, survey: Assignment, reason: str) -> HttpResponse:
    """The last page of a helped link. The next person may see it, so it tells nothing private."""
    is_refused = request.method == "POST"
    is_received = reason == "answered" and survey.task.status == Task.Status.ANSWERED
    page = show(
        request,
        endings.ANSWERED if is_received and not is_refused else endings.HELP_ENDED,
        fate=TELL_STAFF if is_refused else "",
    )
    # Chromium keeps even a no-store page for Back, answers and all, unless a cookie changes.
    page.set_cookie("ended", "1", max_age=1, path=request.path, httponly=True, samesite="Strict")
    return page


def unknown(request: HttpRequest) -> HttpResponse:
    carried = rendering.fields_to_carry(request)
    fate = NOT_STORED if carried else ""
    return show(request, endings.UNKNOWN, fate=fate, carried=carried)


def away(request: HttpRequest) -> HttpResponse:
    carried = rendering.fields_to_carry(request)
    fate = NOT_CONFIRMED if carried else ""
    return show(request, endings.AWAY, fate=fate, carried=carried, can_retry=True)


def refusal(request: HttpRequest, status: int) -> HttpResponse:
    """Refuse an unread post with 400 or 413. The web server calls this without a database."""
    return show(request, endings.TOO_MUCH if status == 413 else endings.UNREAD)


def show(request: HttpRequest, ending: endings.Ending, **context: Any) -> HttpResponse:
    return rendering.page(
        request,
        "patient/closed.html",
        Language.choose(request),
        ending.status,
        is_over=not ending.is_temporary,
        title=ending.title,
        explanation=ending.explanation,
        is_shared=any(name == "shared" for name, _ in context.get("carried", [])),
        **context,
    )
