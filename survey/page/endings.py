"""Why a page has no questions."""

from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import pgettext_lazy


class Ending(NamedTuple):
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
    pgettext_lazy("patient", "Please tap the link in your message once more."),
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
