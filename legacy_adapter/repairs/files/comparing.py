"""Where a row of the hospital's list says something else than our survey does."""

from collections.abc import Iterator
from unicodedata import normalize

from django.conf import settings

from inbox.phrases import phrase
from inbox.retention import days_ago
from legacy_adapter.intake.message import as_choice
from legacy_adapter.intake.survey_status import state_of
from legacy_adapter.repairs.files.listing import Listing, Row
from survey.models import Assignment
from survey.notices.phone_numbers import mobile_number
from survey.patients import identity

FIELDS = ("patno", "formCd", "msgType", "state", "mblNo", "patNm")
# Word processors and phones curl an apostrophe, and lengthen a hyphen.
PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")

# The states of ours that agree with the hospital's last message, or with the state that it gives.
STATES_MEANT = {
    "SEND": ("OPEN", "EXPIRED", "ANSWERED"),
    "CANCEL": ("CANCELLED",),
    "SUBMIT": ("SUBMITTED", "ANSWERED"),
    "OPEN": ("OPEN", "EXPIRED"),
    "EXPIRED": ("EXPIRED",),
    "CANCELLED": ("CANCELLED",),
    "SUBMITTED": ("SUBMITTED", "ANSWERED"),
    "ANSWERED": ("SUBMITTED", "ANSWERED"),
}


def states_meant_by(word: str) -> tuple[str, ...]:
    return STATES_MEANT.get(as_choice(word), ())


def differences(listing: Listing, row: Row, survey: Assignment) -> Iterator[str]:
    """A blank cell says nothing, except that a blank msgType is a SEND."""
    theirs, name_of = row.values, listing.heading_of
    recipient, account = survey.recipient, survey.recipient.account
    if (number := theirs.get("patno")) and not identity.is_hers(number, survey):
        only_zeros = number.lstrip("0") == (account.patient_number or "").lstrip("0")
        name = name_of("patno")
        yield phrase("{name} (only in its leading zeros)", name=name) if only_zeros else name
    if theirs.get("formCd") not in (None, "", survey.form.code):
        yield phrase("{name} (ours is {ours})", name=name_of("formCd"), ours=survey.form.code)

    state = state_of(survey.task)
    field = "state" if theirs.get("state") or not listing.has("msgType") else "msgType"
    word = theirs.get(field) or ("SEND" if field == "msgType" else "")
    if word and state not in states_meant_by(word):
        yield phrase(
            "{name} (theirs is {theirs}, ours is {ours})",
            name=name_of(field),
            theirs=as_choice(word),
            ours=state,
        )

    if not is_wiped(survey):
        if (phone := theirs.get("mblNo")) and mobile_number(phone) != recipient.phone:
            yield name_of("mblNo")
        if (given := theirs.get("patNm")) and not is_same_name(given, recipient.name or ""):
            yield name_of("patNm")


def is_wiped(survey: Assignment) -> bool:
    """Whether retention has taken the patient's name and mobile number."""
    ended_at = survey.task.closed_at or survey.task.expires_at
    is_empty = not (survey.recipient.name or survey.recipient.phone)
    return is_empty and ended_at < days_ago(settings.ENV.RETENTION_CONTACT_DAYS)


def is_same_name(one: str, other: str) -> bool:
    return _folded(one) == _folded(other)


def _folded(name: str) -> str:
    return "".join(normalize("NFKC", name).casefold().translate(PLAIN_PUNCTUATION).split())
