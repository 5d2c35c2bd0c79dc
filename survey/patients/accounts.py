"""A patient's name, mobile number and birth date. Of each, the one that arrived last counts."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from django.db.models import QuerySet
from django.utils import timezone

from inbox.crypto.fields import Sealed
from inbox.ledger import prepared
from survey.models import Alias, Assignment, Concern, GuestAccount, Schedule, hashes
from survey.patients import identity
from survey.patients.identity import Identity

DETAILS = ("name", "phone", "birth_date")

# Stores a new patient, and gives her id unless she has an account already.
CREATE = """
INSERT INTO survey_guestaccount (
    patient_key, patient_number, name, name_at, phone, phone_at,
    phone_key, birth_date, birth_date_at
)
VALUES (
    %(patient_key)s, %(patient_number)s, %(name)s, %(name_at)s, %(phone)s, %(phone_at)s,
    %(phone_key)s, %(birth_date)s, %(birth_date_at)s
)
ON CONFLICT (patient_key) DO NOTHING RETURNING id
"""


class Arrivals(NamedTuple):
    """When each detail of a message came. One that an operator retyped is newer than the rest."""

    name: datetime
    phone: datetime
    birth_date: datetime

    @classmethod
    def at(cls, moment: datetime | None = None) -> Self:
        moment = moment or timezone.now()
        return cls(moment, moment, moment)


@dataclass(frozen=True)
class Details:
    """What one message says of a patient. A blank value keeps the one that she has."""

    name: str = ""
    phone: str | None = ""  # in E.164 form; None was given, but is unusable
    birth_date: str = ""  # as in 1970-01-31
    arrivals: Arrivals = field(default_factory=Arrivals.at)

    def given(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in DETAILS if getattr(self, name) != ""}


def surveys_of(account: GuestAccount) -> QuerySet[Assignment]:
    return Assignment.objects.filter(recipient__account=account)


def locked(patient_key: str) -> GuestAccount | None:
    """Her account, held until the transaction ends. The key may be of a prior number."""
    identity.hold_still()
    hers = GuestAccount.objects.filter(patient_key=identity.surviving_key(patient_key))
    return hers.select_for_update(no_key=True).first()


def find_or_create(
    patient: Identity, patient_number: str, details: Details
) -> tuple[GuestAccount, bool]:
    """Her account, held and with these details, and whether they changed one that existed."""
    hers = GuestAccount.objects.filter(patient_key=patient.key).select_for_update(no_key=True)
    while True:  # she may be erased between the two statements
        if account := _create(patient, patient_number, details):
            return account, False
        if account := hers.first():
            account.has_died = patient.has_died
            return account, update(account, details, patient_number)


def update(account: GuestAccount, details: Details, patient_number: str = "") -> bool:
    """Save what is newer than her held account has. True if a detail has changed."""
    changed = [
        name
        for name, value in details.given().items()
        if _take(account, name, value, getattr(details.arrivals, name))
    ]
    if patient_number:
        _note_number(account, patient_number)
    _save(account, changed)
    return bool(changed)


def absorb(account: GuestAccount, prior: GuestAccount) -> None:
    """Give one account the newer details of another. Both are held."""
    changed = [
        name
        for name in DETAILS
        if (arrived_at := getattr(prior, f"{name}_at"))
        and _take(account, name, getattr(prior, name), arrived_at)
    ]
    _save(account, changed)


def wipe_details(held: QuerySet[GuestAccount]) -> None:
    """The times of arrival stay, so that an old message cannot bring back an older number."""
    schedules = Schedule.objects.filter(assignment__recipient__account__in=held)
    schedules.filter(set_aside_time__isnull=False).update(set_aside_time=None)
    held.update(name=None, phone=None, phone_key="", birth_date=None, wrong_birth_dates=0)


def lift_lock(account: GuestAccount) -> None:
    """Her page takes birth dates again."""
    GuestAccount.objects.filter(pk=account.pk).update(wrong_birth_dates=0)
    Concern.objects.filter(assignment__in=surveys_of(account), kind=Concern.Kind.LOCKED).delete()


def _create(patient: Identity, patient_number: str, details: Details) -> GuestAccount | None:
    account = GuestAccount(patient_key=patient.key, patient_number=patient_number)
    for name, value in details.given().items():
        _take(account, name, value, getattr(details.arrivals, name))
    account.phone_key = hashes.phone(account.phone)
    plain = ("patient_key", "phone_key", *(f"{name}_at" for name in DETAILS))
    [rows] = prepared.run(
        CREATE,
        **{name: getattr(account, name) for name in plain},
        **{name: Sealed.seal(getattr(account, name)) for name in ("patient_number", *DETAILS)},
    )
    if not rows:
        return None
    account.pk, account.has_died = rows[0][0], patient.has_died
    return account


def _take(account: GuestAccount, name: str, value: str | None, arrived_at: datetime) -> bool:
    """True if the detail has changed."""
    before, before_at = getattr(account, name), getattr(account, f"{name}_at")
    if before_at and before_at > arrived_at:
        return False
    setattr(account, name, value)
    setattr(account, f"{name}_at", arrived_at)
    return bool(value != before)


def _note_number(account: GuestAccount, patient_number: str) -> None:
    """Retention may have wiped her number, and a stranger's merge has left none."""
    if hashes.patient(patient_number) == account.patient_key:
        account.patient_number = patient_number
    else:
        account.patient_number = account.patient_number or patient_number
        Alias.objects.filter(key=hashes.patient(patient_number)).update(number=patient_number)


def _save(account: GuestAccount, changed: list[str]) -> None:
    account.phone_key = hashes.phone(account.phone)
    account.save()
    if account.wrong_birth_dates and ("phone" in changed or "birth_date" in changed):
        lift_lock(account)  # the wrong guesses were made at another number, or of another date
        account.wrong_birth_dates = 0
