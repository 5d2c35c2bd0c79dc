"""What NHN's codes for a refused request mean."""

from inbox.errors import Failure
from inbox.outbound.service import Unavailable
from inbox.phrases import coded, phrase
from survey.notices.provider import BadNumber, LimitReached, Rejected, Repeated

INVALID_NUMBER = coded("notice_number_invalid", "The provider found the number invalid")
SEEN_BEFORE = coded("notice_repeated", "The provider has seen this notice before")
DAILY_LIMIT = coded(
    "notice_daily_limit", "The sender profile has reached its daily limit, which NHN can raise"
)
REFUSED = coded("notice_refused", "The notice provider refused with code {code}: {hint}")

REPEATED_KEY, OVER_DAILY_LIMIT, SYSTEM_ERROR = -1005, -1017, -9999
BAD_NUMBERS = (-4019, -5000)
OUTAGES = (-7000, SYSTEM_ERROR)
# Our own words, since the provider's message may quote what it was sent.
TO_MEND = {
    -1000: phrase("ALIMTALK_APP_KEY is wrong"),
    -1001: phrase("ALIMTALK_SECRET_KEY is wrong"),
    -1016: phrase("it knows no such message"),
    -1028: phrase("a new sender profile needs the template for ALIMTALK_SHORT_VARIABLES=true"),
    -2017: phrase("ALIMTALK_SENDER_KEY names no sender profile"),
    -2502: phrase(
        "the sender profile has no LMS fallback; set one up, or ALIMTALK_LMS_FALLBACK=false"
    ),
    -3003: phrase("ALIMTALK_TEMPLATE_CODE names no template, or for a reminder its own setting"),
    -3005: phrase("the template is not approved"),
    **dict.fromkeys(
        (-3004, -3049),
        phrase(
            "the template's variables are not name, title and url "
            "(with ALIMTALK_SHORT_VARIABLES: name, title, link1 and link2)"
        ),
    ),
    **dict.fromkeys(
        (-3010, -3011, -3042, -3043, -3046),
        phrase("the message does not match the approved template"),
    ),
}


def hint_for(code: int) -> str:
    return TO_MEND.get(code, phrase("see its list of error codes"))


def failure_for(code: int) -> Failure:
    if code in BAD_NUMBERS:
        return BadNumber(INVALID_NUMBER())
    if code == REPEATED_KEY:
        return Repeated(SEEN_BEFORE())
    if code == OVER_DAILY_LIMIT:
        return LimitReached(DAILY_LIMIT())
    if code in OUTAGES:
        return Unavailable(phrase("It reports a system error ({code}).", code=code))
    return Rejected(REFUSED(code=code, hint=hint_for(code)))
