"""A patient's wish to get no notices. It is a keyed hash and no more, so erasure can leave it."""

import json
from collections.abc import Iterable, Mapping
from enum import Enum, auto

from django.db import transaction

from inbox import ledger
from inbox.access import audit
from inbox.keys import keyring
from inbox.ledger import prepared
from inbox.phrases import phrase
from survey.follow_up import unsent
from survey.models import Assignment, Decline

# Gives those of the keys under which a decline stands.
HELD = """
SELECT key FROM survey_decline WHERE key = ANY(ARRAY(SELECT json_array_elements_text(%(keys)s)))
"""


class Scope(Enum):
    ALL = auto()
    SURVEY = auto()

    @property
    def words(self) -> str:
        return phrase("all notices") if self is Scope.ALL else phrase("this survey")

    @property
    def reason(self) -> str:
        if self is Scope.ALL:
            return phrase("The patient has declined all notices.")
        return phrase("The patient has declined this survey.")


def keys_of(patient_key: str, subject: str = "") -> dict[Scope, str]:
    keys = {Scope.ALL: keyring.digest("declined notices", patient_key)}
    if subject:
        keys[Scope.SURVEY] = keyring.digest("declined survey", f"{patient_key} {subject}")
    return keys


def of(patient_key: str, subject: str = "") -> list[Scope]:
    """The widest first."""
    keys = keys_of(patient_key, subject)
    held = _held(keys.values())
    return [scope for scope, key in keys.items() if key in held]


def among(surveys: Iterable[Assignment]) -> set[int]:
    """The ids of those that were declined themselves."""
    ids = {keys_of(each.patient_key, each.subject)[Scope.SURVEY]: each.pk for each in surveys}
    return {ids[key] for key in _held(ids)}


def patients_among(patient_keys: Iterable[str]) -> set[str]:
    """Those who have declined all notices."""
    patients = {keys_of(each)[Scope.ALL]: each for each in patient_keys}
    return {patients[key] for key in _held(patients)}


def subjects_among(patient_keys: Mapping[str, str]) -> set[str]:
    """Given each survey's patient by its subject, the subjects for which no notice is wanted."""
    keys = {subject: keys_of(key, subject).values() for subject, key in patient_keys.items()}
    held = _held(key for own in keys.values() for key in own)
    return {subject for subject, own in keys.items() if not held.isdisjoint(own)}


def _held(keys: Iterable[str]) -> set[str]:
    [rows] = prepared.run(HELD, keys=json.dumps(list(keys)))
    return {key for (key,) in rows}


@transaction.atomic
def record(
    scope: Scope, patient_key: str, subject: str, actor: audit.Actor, reason: str = ""
) -> bool:
    """False if it stood already. `subject` may be blank for all notices."""
    if scope == Scope.SURVEY:
        ledger.lock(subject)
        unsent.discard_draft(subject)
    _, is_new = Decline.objects.get_or_create(key=keys_of(patient_key, subject)[scope])
    if is_new:
        subjects = _about(scope, patient_key, subject)
        audit.record(actor, phrase("decline"), scope.words, reason, subjects=subjects)
    return is_new


@transaction.atomic
def lift(
    scope: Scope, patient_key: str, subject: str, actor: audit.Actor, reason: str = ""
) -> bool:
    """False if none stood."""
    was_there, _ = Decline.objects.filter(key=keys_of(patient_key, subject)[scope]).delete()
    if was_there:
        subjects = _about(scope, patient_key, subject)
        audit.record(actor, phrase("lift decline"), scope.words, reason, subjects=subjects)
    return bool(was_there)


def _about(scope: Scope, patient_key: str, subject: str) -> Iterable[str]:
    hers = Assignment.objects.filter(recipient__account__patient_key=patient_key)
    return hers.values_list("subject", flat=True) if scope == Scope.ALL else [subject]


CHOICES = {
    "decline_survey": (record, Scope.SURVEY),
    "lift_survey": (lift, Scope.SURVEY),
    "decline_all": (record, Scope.ALL),
    "lift_all": (lift, Scope.ALL),
}
