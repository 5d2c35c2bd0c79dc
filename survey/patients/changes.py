"""What the hospital or staff can report about a patient: new details, a death, or a merge.

Call each inside a transaction. It returns the account, or None for a stranger: someone who has
neither an account nor a dispatch on its way. Nothing but a keyed hash is stored of a stranger.
"""

from django.utils import timezone

from survey.models import Alias, Death, GuestAccount, Recipient, hashes
from survey.patients import accounts, declines, identity, messages, survey_updates
from survey.patients.accounts import Details
from survey.patients.identity import Identity


def update(patient_number: str, details: Details) -> GuestAccount | None:
    identity.lock_for_change()
    patient = identity.resolve_and_lock(patient_number)
    if _is_a_stranger(patient.key):
        return None
    return save_details(patient, patient_number, details)


def save_details(patient: Identity, patient_number: str, details: Details) -> GuestAccount:
    """Create or update the patient's account, and pass any change on to the surveys."""
    account, has_changed = accounts.create_or_update(patient, patient_number, details)
    if has_changed:
        survey_updates.update_surveys(account)
    return account


def record_death(patient_key: str) -> GuestAccount | None:
    identity.lock_for_change()
    Death.objects.get_or_create(patient_key=identity.surviving_key(patient_key))
    return _update_surveys(patient_key)


def undo_death(patient_key: str) -> GuestAccount | None:
    identity.lock_for_change()
    Death.objects.filter(patient_key=identity.surviving_key(patient_key)).delete()
    return _update_surveys(patient_key)


def merge(patient_number: str, prior_number: str, details: Details) -> GuestAccount | None:
    """Make the two numbers one patient, who goes by `patient_number`."""
    identity.lock_for_change()
    prior_key, key = identity.key_of(prior_number), identity.key_of(patient_number)
    if key == hashes.patient(prior_number):  # an earlier merge is turned round
        key = hashes.patient(patient_number)
    is_stranger = _is_a_stranger(prior_key) and _is_a_stranger(key)
    if key != prior_key:
        _join_identities(prior_key, key, is_stranger)
    if is_stranger:
        return None

    both = GuestAccount.objects.filter(patient_key__in=[prior_key, key]).order_by("pk")
    locked = {each.patient_key: each for each in both.select_for_update()}
    patient = identity.resolve_and_lock(patient_number)
    account, _ = accounts.create_or_update(patient, patient_number, details)
    Alias.objects.filter(key=hashes.patient(prior_number)).update(number=prior_number)
    if key != prior_key and prior_key in locked:
        _join_accounts(locked[prior_key], account)
    survey_updates.update_surveys(account)
    return account


def _join_accounts(prior: GuestAccount, account: GuestAccount) -> None:
    Alias.objects.filter(key=prior.patient_key, number=None).update(number=prior.patient_number)
    Recipient.objects.filter(account=prior).update(account=account)
    accounts.absorb(account, prior)
    if prior.wrong_birth_dates:
        accounts.unlock_page(account)
    prior.delete()


def _join_identities(prior_key: str, key: str, is_stranger: bool) -> None:
    Alias.objects.filter(key=key).delete()
    Alias.objects.filter(patient_key=prior_key).update(patient_key=key)
    stranger_since = timezone.now() if is_stranger else None
    Alias.objects.create(key=prior_key, patient_key=key, stranger_since=stranger_since)
    had_died, _ = Death.objects.filter(patient_key=prior_key).delete()
    if had_died:
        Death.objects.get_or_create(patient_key=key)
    surveys = Recipient.objects.filter(account__patient_key=prior_key)
    declines.hand_over(prior_key, key, surveys.values_list("assignment__subject", flat=True))


def _update_surveys(patient_key: str) -> GuestAccount | None:
    if account := accounts.find_and_lock(patient_key):
        survey_updates.update_surveys(account)
    return account


def _is_a_stranger(patient_key: str) -> bool:
    has_account = GuestAccount.objects.filter(patient_key=patient_key).exists()
    return not has_account and not messages.has_unfinished_send(patient_key)
