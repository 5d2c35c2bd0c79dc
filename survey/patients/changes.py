"""What the hospital or staff can say of a patient: her details, her death, and a merge.

Each runs inside a transaction, and gives her account. That is None for a stranger: someone who has
neither an account nor a dispatch on its way. Nothing but a keyed hash is stored of a stranger.
"""

from django.utils import timezone

from survey.models import Alias, Death, GuestAccount, Recipient, hashes
from survey.patients import accounts, declines, identity, messages, survey_updates
from survey.patients.accounts import Details


def update(patient_number: str, details: Details) -> GuestAccount | None:
    identity.hold_alone()
    patient = identity.held(patient_number)
    if _is_a_stranger(patient.key):
        return None
    account, has_changed = accounts.find_or_create(patient, patient_number, details)
    if has_changed:
        survey_updates.to_her_surveys(account)
    return account


def record_death(patient_key: str) -> GuestAccount | None:
    identity.hold_alone()
    Death.objects.get_or_create(patient_key=identity.surviving_key(patient_key))
    return _spread(patient_key)


def undo_death(patient_key: str) -> GuestAccount | None:
    identity.hold_alone()
    Death.objects.filter(patient_key=identity.surviving_key(patient_key)).delete()
    return _spread(patient_key)


def merge(patient_number: str, prior_number: str, details: Details) -> GuestAccount | None:
    """Make the two numbers one patient, who goes by `patient_number`."""
    identity.hold_alone()
    prior_key, key = identity.key_of(prior_number), identity.key_of(patient_number)
    if key == hashes.patient(prior_number):  # an earlier merge is turned round
        key = hashes.patient(patient_number)
    is_stranger = _is_a_stranger(prior_key) and _is_a_stranger(key)
    if key != prior_key:
        _join_identities(prior_key, key, is_stranger)
    if is_stranger:
        return None

    both = GuestAccount.objects.filter(patient_key__in=[prior_key, key]).order_by("pk")
    held = {each.patient_key: each for each in both.select_for_update()}
    account, _ = accounts.find_or_create(identity.held(patient_number), patient_number, details)
    Alias.objects.filter(key=hashes.patient(prior_number)).update(number=prior_number)
    if key != prior_key and (prior := held.get(prior_key)):
        Alias.objects.filter(key=prior_key, number=None).update(number=prior.patient_number)
        Recipient.objects.filter(account=prior).update(account=account)
        accounts.absorb(account, prior)
        if prior.wrong_birth_dates:
            accounts.lift_lock(account)
        prior.delete()
    survey_updates.to_her_surveys(account)
    return account


def _join_identities(prior_key: str, key: str, is_stranger: bool) -> None:
    Alias.objects.filter(key=key).delete()
    Alias.objects.filter(patient_key=prior_key).update(patient_key=key)
    stranger_since = timezone.now() if is_stranger else None
    Alias.objects.create(key=prior_key, patient_key=key, stranger_since=stranger_since)
    if Death.objects.filter(patient_key=prior_key).delete()[0]:
        Death.objects.get_or_create(patient_key=key)
    surveys = Recipient.objects.filter(account__patient_key=prior_key)
    declines.hand_over(prior_key, key, surveys.values_list("assignment__subject", flat=True))


def _spread(patient_key: str) -> GuestAccount | None:
    if account := accounts.locked(patient_key):
        survey_updates.to_her_surveys(account)
    return account


def _is_a_stranger(patient_key: str) -> bool:
    if GuestAccount.objects.filter(patient_key=patient_key).exists():
        return False
    hers = messages.unfinished_dispatches().filter(owner_key__in=identity.all_keys(patient_key))
    return all(each["kind"] != "SEND" for each in hers.values_list("reference", flat=True))
