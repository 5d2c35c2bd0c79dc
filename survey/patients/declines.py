"""Who wants no notices. All of it is kept as keyed hashes, so erasure can leave it.

A decline that staff record is the patient's own, and only staff lift it. A decline from a link
belongs to the mobile number that the link went to, as a report of a wrong number does.
"""

import json
from collections.abc import Iterable, Sequence
from datetime import timedelta
from enum import Enum, auto
from typing import Any, NamedTuple, Self

from django.conf import settings
from django.db import transaction
from django.db.models import F

from inbox import ledger
from inbox.access import audit
from inbox.keys import keyring
from inbox.ledger import prepared
from inbox.phrases import phrase
from survey.models import Assignment, Decline, Draft, GuestAccount, NumberBlock
from survey.patients import identity

# Gives the keys, among those asked for, under which staff have recorded a decline.
RECORDED = """
SELECT key FROM survey_decline WHERE key = ANY(ARRAY(SELECT json_array_elements_text(%(keys)s)))
"""
# Gives every block of these patients.
BLOCKS = """
SELECT patient_key, phone_key, what FROM survey_numberblock
WHERE patient_key = ANY(ARRAY(SELECT json_array_elements_text(%(patients)s)))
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


class Addressee(NamedTuple):
    """A patient at one mobile number, and the survey in question. The last two may be blank."""

    patient_key: str
    phone_key: str = ""
    subject: str = ""

    @classmethod
    def of(cls, account: GuestAccount, subject: str = "") -> Self:
        return cls(account.patient_key, account.phone_key, subject)

    @classmethod
    def of_survey(cls, survey: Assignment) -> Self:
        return cls.of(survey.recipient.account, survey.subject)

    def decline_key(self, scope: Scope) -> str:
        if scope is Scope.ALL:
            return keyring.digest("declined notices", self.patient_key)
        return keyring.digest("declined survey", f"{self.patient_key} {self.subject}")

    def block(self, what: str) -> dict[str, Any]:
        """The columns of the NumberBlock that blocks `what` at this number."""
        return {"patient_key": self.patient_key, "phone_key": self.phone_key, "what": what}

    def what_is_declined(self, scope: Scope) -> str:
        return NumberBlock.DECLINED_ALL if scope is Scope.ALL else self.subject


class Refusals(NamedTuple):
    by_staff: list[Scope]
    by_link: list[Scope]
    is_wrong_number: bool

    @property
    def declined(self) -> list[Scope]:
        """The scopes that are declined in either way, the widest first."""
        return [scope for scope in Scope if scope in self.by_staff or scope in self.by_link]


def find_refusals(addressee: Addressee) -> Refusals:
    return find_refusals_of_each([addressee])[0]


def find_survey_refusals(survey: Assignment) -> Refusals:
    return find_refusals(Addressee.of_survey(survey))


def find_refusals_of_each(addressees: Sequence[Addressee]) -> list[Refusals]:
    keys = {(each, scope): each.decline_key(scope) for each in addressees for scope in Scope}
    recorded_rows, block_rows = prepared.run(
        RECORDED,
        BLOCKS,
        keys=json.dumps(list(keys.values())),
        patients=json.dumps([each.patient_key for each in addressees]),
    )
    recorded, blocks = {key for (key,) in recorded_rows}, set(block_rows)

    def is_blocked(addressee: Addressee, what: str) -> bool:
        return (addressee.patient_key, addressee.phone_key, what) in blocks

    return [
        Refusals(
            by_staff=[scope for scope in Scope if keys[each, scope] in recorded],
            by_link=[scope for scope in Scope if is_blocked(each, each.what_is_declined(scope))],
            is_wrong_number=is_blocked(each, NumberBlock.WRONG_NUMBER),
        )
        for each in addressees
    ]


def declined_survey_ids(surveys: Sequence[Assignment]) -> set[int]:
    """The ids of the declined surveys. Once a mobile number is wiped, any link counts."""
    refusals = find_refusals_of_each([Addressee.of_survey(each) for each in surveys])
    blocks = NumberBlock.objects.filter(patient_key__in=[each.patient_key for each in surveys])
    by_any_link = set(blocks.values_list("what", flat=True))
    return {
        survey.pk
        for survey, own in zip(surveys, refusals, strict=True)
        if Scope.SURVEY in own.declined
        or (survey.subject in by_any_link and not survey.recipient.account.phone_key)
    }


def patients_with_refusals(patient_keys: Iterable[str]) -> set[str]:
    """The keys of the patients with a block, or whose decline of all notices staff recorded."""
    patients = {Addressee(key).decline_key(Scope.ALL): key for key in patient_keys}
    recorded = Decline.objects.filter(key__in=patients).values_list("key", flat=True)
    blocks = NumberBlock.objects.filter(patient_key__in=patients.values())
    return {patients[key] for key in recorded} | set(blocks.values_list("patient_key", flat=True))


@transaction.atomic
def record(
    scope: Scope, addressee: Addressee, actor: audit.Actor, reason: str = "", by_link: bool = False
) -> bool:
    """Record a decline. Return False if it had been recorded already."""
    if scope == Scope.SURVEY:
        ledger.lock(addressee.subject)
        _have_drafts_checked_now(addressee.subject)
    addressee = _after_any_merge(addressee)
    if by_link:
        block = addressee.block(addressee.what_is_declined(scope))
        _, is_new = NumberBlock.objects.get_or_create(**block)
    else:
        _, is_new = Decline.objects.get_or_create(key=addressee.decline_key(scope))
    if is_new:
        _audit(actor, phrase("decline"), scope, addressee, reason)
    return is_new


@transaction.atomic
def lift(
    scope: Scope, addressee: Addressee, actor: audit.Actor, reason: str = "", by_link: bool = False
) -> bool:
    """Lift a decline, or return False if there is none. A link cannot lift what staff recorded."""
    addressee = _after_any_merge(addressee)
    block = addressee.block(addressee.what_is_declined(scope))
    lifted, _ = NumberBlock.objects.filter(**block).delete()
    if not by_link:
        lifted += Decline.objects.filter(key=addressee.decline_key(scope)).delete()[0]
    if lifted:
        _audit(actor, phrase("lift decline"), scope, addressee, reason)
    return bool(lifted)


def hand_over(prior_key: str, patient_key: str, subjects: Iterable[str]) -> None:
    """Move the declines of a merged number, whose surveys are `subjects`, to the surviving key."""
    for scope, subject in [(Scope.ALL, ""), *((Scope.SURVEY, each) for each in subjects)]:
        prior, survivor = Addressee(prior_key, "", subject), Addressee(patient_key, "", subject)
        was_declined, _ = Decline.objects.filter(key=prior.decline_key(scope)).delete()
        if was_declined:
            Decline.objects.get_or_create(key=survivor.decline_key(scope))
    for block in NumberBlock.objects.filter(patient_key=prior_key):
        NumberBlock.objects.get_or_create(
            patient_key=patient_key, phone_key=block.phone_key, what=block.what
        )
        block.delete()


def _have_drafts_checked_now(subject: str) -> None:
    """Make the survey's drafts count as idle, so that urgent answers in them are followed up.

    The drafts stay: the decline can be taken back, and may have been a stranger's.
    """
    wait = timedelta(minutes=settings.ENV.URGENT_DRAFT_MINUTES)
    Draft.objects.filter(assignment__subject=subject).update(idle_since=F("idle_since") - wait)


def _after_any_merge(addressee: Addressee) -> Addressee:
    identity.lock_against_change()
    return addressee._replace(patient_key=identity.surviving_key(addressee.patient_key))


def _audit(
    actor: audit.Actor, action: str, scope: Scope, addressee: Addressee, reason: str
) -> None:
    surveys = Assignment.objects.filter(recipient__account__patient_key=addressee.patient_key)
    all_subjects = surveys.values_list("subject", flat=True)
    subjects = all_subjects if scope is Scope.ALL else [addressee.subject]
    audit.record(actor, action, scope.words, reason, subjects=subjects)


CHOICES = {
    "decline_survey": (record, Scope.SURVEY),
    "lift_survey": (lift, Scope.SURVEY),
    "decline_all": (record, Scope.ALL),
    "lift_all": (lift, Scope.ALL),
}
