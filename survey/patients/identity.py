"""Which patient a number names after merges, and whether that patient has died.

Both are kept under keyed hashes, since they may be known before the patient has an account. One
lock guards them for all patients: registrations share it, and a merge or a death takes it alone.
It is taken after any subject's lock, and before any account's.
"""

from collections.abc import Iterable
from typing import NamedTuple

from inbox.ledger import prepared
from survey.models import Alias, Assignment, Death, GuestAccount, hashes

KEYS_PER_QUERY = 5000

SHARE_LOCK = "SELECT pg_advisory_xact_lock_shared(hashtextextended('identities', 0))"
TAKE_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended('identities', 0))"
# Gives the key that a number's own key stands for, and whether that patient has died.
RESOLVE = """
SELECT own.key, EXISTS (SELECT FROM survey_death WHERE patient_key = own.key)
FROM coalesce((SELECT patient_key FROM survey_alias WHERE key = %(key)s), %(key)s) AS own (key)
"""


class Identity(NamedTuple):
    key: str
    has_died: bool


def lock_against_change() -> None:
    """Share the lock, so that no merge or death commits until this transaction ends."""
    prepared.run(SHARE_LOCK)


def lock_for_change() -> None:
    """Take the lock alone, so that no other transaction registers or changes a patient."""
    prepared.run(TAKE_LOCK)


def resolve_and_lock(patient_number: str) -> Identity:
    """Find whom the number names, and share the lock so that the answer stays true."""
    _, [row] = prepared.run(SHARE_LOCK, RESOLVE, key=hashes.patient(patient_number))
    return Identity(*row)


def key_of(patient_number: str) -> str:
    return surviving_key(hashes.patient(patient_number))


def surviving_key(key: str) -> str:
    return Alias.objects.filter(key=key).values_list("patient_key", flat=True).first() or key


def all_keys(key: str) -> list[str]:
    """The keys of all this patient's numbers, with the surviving key first."""
    survivor = surviving_key(key)
    return [survivor, *Alias.objects.filter(patient_key=survivor).values_list("key", flat=True)]


def is_patient_of(patient_number: str, survey: Assignment) -> bool:
    key = hashes.patient(patient_number)
    return survey.patient_key == key or survey.patient_key == surviving_key(key)


def find_accounts(patient_numbers: Iterable[str]) -> dict[str, GuestAccount]:
    """Each number's account, in a few queries. A patient who has none gets an unsaved one."""
    numbers, found = list(patient_numbers), {}
    for start in range(0, len(numbers), KEYS_PER_QUERY):
        own = {number: hashes.patient(number) for number in numbers[start : start + KEYS_PER_QUERY]}
        aliases = dict(Alias.objects.filter(key__in=own.values()).values_list("key", "patient_key"))
        survivors = {number: aliases.get(key, key) for number, key in own.items()}
        stored = GuestAccount.objects.in_bulk(survivors.values(), field_name="patient_key")
        dead = Death.objects.in_bulk(survivors.values())
        for number, key in survivors.items():
            found[number] = stored.get(key) or GuestAccount(patient_key=key, phone_key="")
            found[number].has_died = key in dead
    return found
