"""A patient's name, mobile number and birth date. For each, the value that came last wins."""

from copy import copy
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

# Gives the new account's id, or no row if the patient has an account already.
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
    """When each detail of a message came. A detail that an operator retyped is the newest."""

    name: datetime
    phone: datetime
    birth_date: datetime

    @classmethod
    def at(cls, moment: datetime | None = None) -> Self:
        moment = moment or timezone.now()
        return cls(moment, moment, moment)


@dataclass(frozen=True)
class Details:
    """What one message says of a patient. A blank value keeps the stored one."""

    name: str = ""
    phone: str | None = ""  # in E.164 form; None was given, but is unusable
    birth_date: str = ""  # as in 1970-01-31
    arrivals: Arrivals = field(default_factory=Arrivals.at)

    def given(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in DETAILS if getattr(self, name) != ""}


def surveys_of(account: GuestAccount) -> QuerySet[Assignment]:
    return Assignment.objects.filter(recipient__account=account)


def find_and_lock(patient_key: str) -> GuestAccount | None:
    """Lock and return the patient's account. The key may be that of a number before a merge."""
    identity.lock_against_change()
    return _select_for_update(identity.surviving_key(patient_key))


def lock_patient_of(survey: Assignment) -> GuestAccount | None:
    """Lock and return the account that the survey has now, whatever merge came before."""
    identity.lock_against_change()
    rows = GuestAccount.objects.filter(recipients__assignment=survey)
    return rows.select_for_update(of=["self"], no_key=True).first()


def create_or_update(patient: Identity, number: str, details: Details) -> tuple[GuestAccount, bool]:
    """Return the locked account with these details, and whether an existing account changed."""
    while True:  # the patient may be erased between the two statements
        if account := _create(patient, number, details):
            return account, False
        if account := _select_for_update(patient.key):
            account.has_died = patient.has_died
            return account, update(account, details, number)


def update(account: GuestAccount, details: Details, patient_number: str = "") -> bool:
    """Save the details that are newer than the locked account's. Return whether any changed."""
    changed = _apply_newer(account, details.given(), details.arrivals)
    if patient_number:
        _restore_number(account, patient_number)
    _save(account, changed)
    return bool(changed)


def would_change_phone(account: GuestAccount, details: Details) -> bool:
    return "phone" in _apply_newer(copy(account), details.given(), details.arrivals)


def absorb(account: GuestAccount, prior: GuestAccount) -> None:
    """For a merge, give `account` the details of `prior` that are newer. Lock both first."""
    arrivals = Arrivals(*(getattr(prior, f"{name}_at") for name in DETAILS))
    given = {name: getattr(prior, name) for name in DETAILS if getattr(arrivals, name)}
    _save(account, _apply_newer(account, given, arrivals))


def wipe_details(locked_accounts: QuerySet[GuestAccount]) -> None:
    """The times of arrival stay, so that an old message cannot bring back an older number."""
    schedules = Schedule.objects.filter(assignment__recipient__account__in=locked_accounts)
    schedules.filter(set_aside_time__isnull=False).update(set_aside_time=None)
    locked_accounts.update(
        name=None, phone=None, phone_key="", birth_date=None, wrong_birth_dates=0
    )


def unlock_page(account: GuestAccount) -> None:
    """Let the patient's page take birth dates again."""
    GuestAccount.objects.filter(pk=account.pk).update(wrong_birth_dates=0)
    Concern.objects.filter(assignment__in=surveys_of(account), kind=Concern.Kind.LOCKED).delete()


def _select_for_update(patient_key: str) -> GuestAccount | None:
    rows = GuestAccount.objects.filter(patient_key=patient_key)
    return rows.select_for_update(no_key=True).first()


def _create(patient: Identity, patient_number: str, details: Details) -> GuestAccount | None:
    account = GuestAccount(patient_key=patient.key, patient_number=patient_number)
    _apply_newer(account, details.given(), details.arrivals)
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


def _apply_newer(
    account: GuestAccount, given: dict[str, str | None], arrivals: Arrivals
) -> list[str]:
    """Set each detail unless the account's came later. Return the names of those that changed."""
    changed = []
    for name, value in given.items():
        stored_at, arrived_at = getattr(account, f"{name}_at"), getattr(arrivals, name)
        if stored_at and stored_at > arrived_at:
            continue
        if value != getattr(account, name):
            changed.append(name)
        setattr(account, name, value)
        setattr(account, f"{name}_at", arrived_at)
    return changed


def _restore_number(account: GuestAccount, patient_number: str) -> None:
    """Store the number again: retention may have wiped it, and a stranger's merge keeps none."""
    if hashes.patient(patient_number) == account.patient_key:
        account.patient_number = patient_number
    else:
        account.patient_number = account.patient_number or patient_number
        Alias.objects.filter(key=hashes.patient(patient_number)).update(number=patient_number)


def _save(account: GuestAccount, changed: list[str]) -> None:
    account.phone_key = hashes.phone(account.phone)
    account.save()
    if account.wrong_birth_dates and ("phone" in changed or "birth_date" in changed):
        unlock_page(account)  # the wrong guesses came from another phone, or were at another date
        account.wrong_birth_dates = 0
