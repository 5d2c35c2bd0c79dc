"""The pages without questions. Each says what became of her answers, and whom to call."""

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

# The fate of the answers that she posted.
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


def as_it_stands(
    request: HttpRequest, notice: Notice, reason: str, visitor: Visitor
) -> HttpResponse:
    survey, is_in_use = notice.assignment, reason not in tokens.ENDED_FOR_GOOD
    choices = dict.fromkeys(("can_decline", "can_disown"), is_in_use)
    response = responses.standing(survey.subject) if reason == "answered" else None
    if response is None:
        is_hospitals = reason == "answered" and survey.task.status == Task.Status.SUBMITTED
        ending = endings.SUBMITTED if is_hospitals else endings.OF_A_LINK[reason]
        opens_at = survey.schedule.opens_at if reason == "early" else None
        return _page(request, ending, is_over=True, opens_at=opens_at, **choices)
    # That an answer was urgent is itself private, so even her own browser soon stops showing it.
    is_recent = timezone.now() - response.submitted_at < URGENCY_SHOWN_FOR
    is_hers = visitor.may_see(response)
    return _page(
        request,
        endings.ANSWERED,
        is_over=True,
        is_urgent=is_hers and is_recent and response.content["urgent"],
        received_at=response.submitted_at,
        more_surveys=len(next_survey.waiting(response, visitor)),
        can_withdraw=bool(survey.consents),
        **choices,
    )


def ended(request: HttpRequest, ending: endings.Ending) -> HttpResponse:
    return _page(request, ending, is_over=True)


def not_stored(
    request: HttpRequest, reason: str, is_urgent: bool, is_followed_up: bool
) -> HttpResponse:
    return _page(
        request,
        endings.ANSWERED_BEFORE if reason == "answered" else endings.OF_A_LINK[reason],
        is_over=True,
        is_urgent=is_urgent,
        fate=FOLLOWED_UP if is_followed_up else NOT_STORED,
        carried=rendering.posted(request),
    )


def after_help(request: HttpRequest, survey: Assignment, reason: str) -> HttpResponse:
    """The next person may see this, so it is the same whatever the answers were."""
    is_refused = request.method == "POST"
    is_received = reason == "answered" and survey.task.status == Task.Status.ANSWERED
    page = _page(
        request,
        endings.ANSWERED if is_received and not is_refused else endings.HELP_ENDED,
        is_over=True,
        fate=TELL_STAFF if is_refused else "",
    )
    # Chromium keeps even a no-store page for Back, answers and all, unless a cookie changes.
    page.set_cookie("ended", "1", max_age=1, path=request.path, httponly=True, samesite="Strict")
    return page


def unknown(request: HttpRequest) -> HttpResponse:
    carried = rendering.posted(request)
    fate = NOT_STORED if carried else ""
    return _page(request, endings.UNKNOWN, is_over=True, fate=fate, carried=carried)


def away(request: HttpRequest) -> HttpResponse:
    carried = rendering.posted(request)
    fate = NOT_CONFIRMED if carried else ""
    return _page(request, endings.AWAY, fate=fate, carried=carried, can_retry=True)


def refusal(request: HttpRequest, status: int) -> HttpResponse:
    """Her post was not read. This asks no database, so the web server can call it at once."""
    ending = endings.TOO_MUCH if status == 413 else endings.UNREAD
    return _page(request, ending._replace(status=status))


def _page(request: HttpRequest, ending: endings.Ending, **context: Any) -> HttpResponse:
    return rendering.page(
        request,
        "patient/closed.html",
        Language.wished(request),
        ending.status,
        title=ending.title,
        explanation=ending.explanation,
        is_shared=any(name == "shared" for name, _ in context.get("carried", [])),
        **context,
    )
