"""Reading a birth date as the hospital writes it, and checking one typed on the page."""

import re
from contextlib import suppress
from datetime import date
from enum import Enum, auto
from unicodedata import normalize

from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.phrases import phrase
from inbox.text import dates
from survey.models import Assignment, Concern, GuestAccount
from survey.patients import accounts
from survey.patients.wrong_numbers import HOLDER

MOST_TRIES = 5
# Databases write 1900-01-01 or an earlier day for "unknown", and some write the year 9999.
EARLIEST = date(1900, 1, 2)
NEVER = "9999"
# The first half of a Korean resident number, which is how Koreans often give a birth date.
SIX_DIGITS = re.compile(r"(\d\d)(\d\d)(\d\d)(?: ?- ?[\d*]{1,7})?")
YEAR_AND_MONTH = re.compile(r"(19|20)\d\d(0\d|1[0-2])")
THREE_NUMBERS = re.compile(r"(\d{1,4})[-.,/ 년年]+(\d\d?)[-.,/ 월月]+(\d{1,4})[. 일日생]*")
YEAR_LAST = re.compile(r"(\d\d)(\d\d)(\d{4})")
MONTH_AND_SHORT_YEAR = re.compile(r"^(\d\d?\D*[A-Za-z]{3}\D+|[A-Za-z]{3}\D+\d\d?\D+)(\d\d)$")

Day = tuple[int, int, int]  # the last two digits of the year, the month and the day


class Verdict(Enum):
    RIGHT = auto()
    WRONG = auto()
    UNREADABLE = auto()  # it costs no try
    LOCKED = auto()


def read(text: str) -> str | None:
    """Return the date as in 1970-01-31, a blank for a placeholder, or None if it is unreadable."""
    text, today = normalize("NFKC", text).strip(), timezone.localdate()
    if text.startswith(NEVER):
        return ""
    six_digits = SIX_DIGITS.fullmatch(text)
    if six_digits and int(six_digits[2]) > 0 and not YEAR_AND_MONTH.fullmatch(text):
        digits = "".join(six_digits.groups())
        text = f"20{digits}" if digits <= f"{today:%y%m%d}" else f"19{digits}"
    try:
        moment = dates.read_time(text)
    except dates.UnreadableDate:
        return None
    if moment is None or moment.date() < EARLIEST:
        return ""
    return moment.date().isoformat() if moment.date() <= today else None


def is_locked(account: GuestAccount) -> bool:
    return account.wrong_birth_dates >= MOST_TRIES


@transaction.atomic
def check(survey: Assignment, typed: str) -> Verdict:
    """Judge and count a typed birth date. The account is locked, so parallel tries all count."""
    ledger.lock(survey.subject)
    account = accounts.find_and_lock(survey.patient_key)
    if account is None or account.birth_date is None:  # the patient was erased meanwhile
        return Verdict.UNREADABLE
    survey.recipient.account = account
    if is_locked(account):
        return Verdict.LOCKED
    meant = days_meant_by(typed)
    if not meant:
        return Verdict.UNREADABLE
    is_right = _as_day(date.fromisoformat(account.birth_date)) in meant
    account.wrong_birth_dates = 0 if is_right else account.wrong_birth_dates + 1
    account.save(update_fields=["wrong_birth_dates"])
    if is_locked(account):
        survey.concerns.get_or_create(kind=Concern.Kind.LOCKED)
        audit.record(HOLDER, phrase("lock page"), "", subjects=[survey.subject])
        return Verdict.LOCKED
    return Verdict.RIGHT if is_right else Verdict.WRONG


def days_meant_by(typed: str) -> set[Day]:
    """Every day that the text may name. 01/02/1970 names two, and either of them passes."""
    text = " ".join(normalize("NFKC", typed).split())[: dates.LONGEST]
    if re.fullmatch(r"\d+[ .,]\d+", text) and len(text) - 1 in (6, 8):  # typed with a pause
        text = re.sub(r"\D", "", text)
    text = MONTH_AND_SHORT_YEAR.sub(r"\g<1>20\2", text)
    with suppress(dates.UnreadableDate):
        return {_as_day(dates.read_day(text))}
    found = SIX_DIGITS.fullmatch(text) or THREE_NUMBERS.fullmatch(text) or YEAR_LAST.fullmatch(text)
    if found is None:
        return set()
    first, second, third = found.groups()
    days = set()
    for year, month, day in (first, second, third), (third, first, second), (third, second, first):
        if len(year) in (2, 4) and len(month) <= 2 and len(day) <= 2:
            with suppress(ValueError):
                days.add(_as_day(date(2000 + int(year) % 100, int(month), int(day))))
    return days


def _as_day(day: date) -> Day:
    """The century is left out, since neither side need have written it."""
    return day.year % 100, day.month, day.day
