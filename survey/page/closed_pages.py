"""The pages without questions. Each says what became of the answers, and whom to call."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.functional import Promise
from django.utils.translation import pgettext_lazy

from inbox import storage
from survey import responses
from survey.links import tokens
from survey.models import Assignment, Notice, Task
from survey.page import next_survey, rendering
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
REVIEWED = pgettext_lazy(
    "patient",
    "The answers on your last page were not stored as this survey's. Part of them has been put on "
    "a list that staff read on working days. If you need help now, do not wait for them.",
)
TELL_STAFF = pgettext_lazy(
    "patient", "Your answers were not stored as this survey's. Please tell a member of staff."
)
NOT_CONFIRMED = pgettext_lazy(
    "patient", "We could not confirm that your answers are stored. This page still holds them."
)


class Ending(NamedTuple):
    """Why a page has no questions."""

    status: int
    title: Promise
    explanation: Promise
    is_temporary: bool = False  # the tab then keeps its unsaved answers for another try


ANSWERED = Ending(
    200,
    pgettext_lazy("patient", "Thank you"),
    pgettext_lazy("patient", "The answers to this survey have been received."),
)
SUBMITTED = Ending(
    200,
    pgettext_lazy("patient", "Thank you"),
    pgettext_lazy("patient", "The hospital tells us that this survey has been answered there."),
)
ANSWERED_BEFORE = Ending(
    409,
    pgettext_lazy("patient", "This survey was answered before"),
    pgettext_lazy(
        "patient",
        "It takes only one set of answers. If something has changed, please tell the hospital "
        "yourself.",
    ),
)
EXPIRED = Ending(
    410,
    pgettext_lazy("patient", "This survey has expired"),
    pgettext_lazy(
        "patient",
        "If you have a newer message, please open its link. If you would still like to "
        "answer, tell the hospital.",
    ),
)
EARLY = Ending(
    409,
    pgettext_lazy("patient", "This survey is not open yet"),
    pgettext_lazy("patient", "The hospital has moved it to a later time. Please answer it then."),
)
CANCELLED = Ending(
    410,
    pgettext_lazy("patient", "This survey was cancelled"),
    pgettext_lazy("patient", "The hospital has cancelled this survey."),
)
REVOKED = Ending(
    410,
    pgettext_lazy("patient", "This link is no longer in use"),
    pgettext_lazy(
        "patient",
        "If you have a newer message, please open its link. If this one was not meant for "
        "you, you can simply delete it.",
    ),
)
# Whoever reads this may be mourning, or may be a stranger who must not learn of the death.
DECEASED = Ending(
    410,
    pgettext_lazy("patient", "No answer is needed"),
    pgettext_lazy(
        "patient",
        "This survey has ended, and we will send no more messages about it. We are sorry if our "
        "message reached you at a difficult time.",
    ),
)
NOT_ME = Ending(
    200,
    pgettext_lazy("patient", "Thank you for telling us"),
    pgettext_lazy(
        "patient",
        "This phone will get no more messages for that patient. We are sorry for the trouble. You "
        "can delete the message.",
    ),
)
HELP_ENDED = Ending(
    410,
    pgettext_lazy("patient", "This link has ended"),
    pgettext_lazy("patient", "To answer, please ask a member of staff for a new one."),
)
UNKNOWN = Ending(
    404,
    pgettext_lazy("patient", "We could not find this survey"),
    pgettext_lazy(
        "patient",
        "Please tap the link in your message once more. If it still does not open, call the "
        "hospital that sent it, and ask for a new link.",
    ),
)
AWAY = Ending(
    503,
    pgettext_lazy("patient", "This page is unavailable just now"),
    pgettext_lazy("patient", "Please try again or reload it in a moment."),
    is_temporary=True,
)
TOO_MUCH = Ending(
    413,
    pgettext_lazy("patient", "That was too much to send"),
    pgettext_lazy(
        "patient",
        "It was not stored. Please go back, shorten your longest answers, and send them again.",
    ),
    is_temporary=True,
)
UNREAD = Ending(
    400,
    pgettext_lazy("patient", "Your answers did not get through"),
    pgettext_lazy("patient", "They were not stored. Please go back, and send them again."),
    is_temporary=True,
)

# By what `tokens.why_closed` says, or "unknown" for a link that has gone meanwhile.
BY_REASON = {
    "answered": ANSWERED,
    "deceased": DECEASED,
    "early": EARLY,
    "expired": EXPIRED,
    "cancelled": CANCELLED,
    "revoked": REVOKED,
    "unknown": UNKNOWN,
}


def link_closed(
    request: HttpRequest, notice: Notice, reason: str, visitor: Visitor
) -> HttpResponse:
    survey = notice.assignment
    is_in_use = reason not in tokens.ENDED_FOR_GOOD
    choices = {"can_decline": is_in_use, "can_disown": is_in_use}
    response = responses.find_current(survey) if reason == "answered" else None
    if response is None:
        is_submitted = reason == "answered" and survey.task.status == Task.Status.SUBMITTED
        ending = SUBMITTED if is_submitted else BY_REASON[reason]
        opens_at = survey.schedule.opens_at if reason == "early" else None
        return show(request, ending, opens_at=opens_at, **choices)
    # That an answer was urgent is itself private, so even its author soon stops seeing it.
    is_recent = timezone.now() - response.submitted_at < URGENCY_SHOWN_FOR
    return show(
        request,
        ANSWERED,
        is_urgent=visitor.author.may_see(response) and is_recent and response.content["urgent"],
        received_at=response.submitted_at,
        more_surveys=len(next_survey.list_open(response, visitor)),
        can_withdraw=bool(survey.consents),
        **choices,
    )


def not_stored(
    request: HttpRequest, reason: str, is_urgent: bool, is_followed_up: bool, is_reviewed: bool
) -> HttpResponse:
    unless_urgent = REVIEWED if is_reviewed else NOT_STORED
    return show(
        request,
        ANSWERED_BEFORE if reason == "answered" else BY_REASON[reason],
        is_urgent=is_urgent,
        fate=FOLLOWED_UP if is_followed_up else unless_urgent,
        carried=rendering.fields_to_carry(request),
    )


def after_help(request: HttpRequest, survey: Assignment, reason: str) -> HttpResponse:
    """The last page of a helped link. The next person may see it, so it tells nothing private."""
    is_refused = request.method == "POST"
    is_received = reason == "answered" and survey.task.status == Task.Status.ANSWERED
    page = show(
        request,
        ANSWERED if is_received and not is_refused else HELP_ENDED,
        fate=TELL_STAFF if is_refused else "",
    )
    # Chromium keeps even a no-store page for Back, answers and all, unless a cookie changes.
    page.set_cookie("ended", "1", max_age=1, path=request.path, httponly=True, samesite="Strict")
    return page


def unknown(request: HttpRequest) -> HttpResponse:
    carried = rendering.fields_to_carry(request)
    fate = NOT_STORED if carried else ""
    return show(request, UNKNOWN, fate=fate, carried=carried)


def away(request: HttpRequest) -> HttpResponse:
    carried = rendering.fields_to_carry(request)
    fate = NOT_CONFIRMED if carried else ""
    return show(request, AWAY, fate=fate, carried=carried, can_retry=True)


def refusal(request: HttpRequest, status: int) -> HttpResponse:
    """Refuse an unread post with 400 or 413. The web server calls this without a database."""
    return show(request, TOO_MUCH if status == 413 else UNREAD)


def show(request: HttpRequest, ending: Ending, **context: Any) -> HttpResponse:
    if ending is ANSWERED:
        storage.wait_for_standby()
    return rendering.page(
        request,
        "patient/closed.html",
        status=ending.status,
        is_over=not ending.is_temporary,
        title=ending.title,
        explanation=ending.explanation,
        is_shared=any(name == "shared" for name, _ in context.get("carried", [])),
        **context,
    )
