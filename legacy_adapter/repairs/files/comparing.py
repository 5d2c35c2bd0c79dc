"""Where a row of the hospital's list says something else than our survey does."""

from collections.abc import Iterator, Mapping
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


def describe_differences(listing: Listing, row: Row, survey: Assignment) -> Iterator[str]:
    """A blank cell says nothing, except that a blank msgType is a SEND."""
    theirs, name_of = row.values, listing.heading_of
    number, our_number = theirs.get("patno"), survey.recipient.account.patient_number or ""
    if number and not identity.is_patient_of(number, survey):
        if number.lstrip("0") == our_number.lstrip("0"):
            yield phrase("{name} (only in its leading zeros)", name=name_of("patno"))
        else:
            yield name_of("patno")
    if theirs.get("formCd") not in (None, "", survey.ordered_code):
        yield phrase("{name} (ours is {ours})", name=name_of("formCd"), ours=survey.ordered_code)

    state = state_of(survey.task)
    field, word = "state", theirs.get("state", "")
    if not word and listing.has("msgType"):
        field, word = "msgType", theirs.get("msgType") or "SEND"
    if word and state not in STATES_MEANT[as_choice(word)]:
        yield phrase(
            "{name} (theirs is {theirs}, ours is {ours})",
            name=name_of(field),
            theirs=as_choice(word),
            ours=state,
        )

    if not is_wiped(survey):
        fields = compare_contact(theirs, survey.recipient.phone, survey.recipient.name)
        yield from map(name_of, fields)


def compare_contact(
    theirs: Mapping[str, str | None], phone: str | None, name: str | None
) -> Iterator[str]:
    """Yield the fields in which a row gives another mobile number or name than these."""
    their_phone, their_name = theirs.get("mblNo"), theirs.get("patNm")
    if their_phone and mobile_number(their_phone) != phone:
        yield "mblNo"
    if their_name and not is_same_name(their_name, name or ""):
        yield "patNm"


def is_wiped(survey: Assignment) -> bool:
    """Whether retention has taken the patient's name and mobile number."""
    ended_at = survey.task.closed_at or survey.task.expires_at
    is_empty = not (survey.recipient.name or survey.recipient.phone)
    return is_empty and ended_at < days_ago(settings.ENV.RETENTION_CONTACT_DAYS)


def is_same_name(one: str, other: str) -> bool:
    return _fold(one) == _fold(other)


def _fold(name: str) -> str:
    return "".join(normalize("NFKC", name).casefold().translate(PLAIN_PUNCTUATION).split())
