"""What the hospital's UPDATE, DECEASED and MERGE do. They name no survey, so they get no result."""

from django.db import transaction

from inbox import retention
from inbox.errors import Postponed
from inbox.models import Message
from inbox.phrases import coded
from inbox.topics import Envelope
from legacy_adapter.intake.message import LegacyMessage
from survey.models import hashes
from survey.patients import changes, messages
from survey.patients.accounts import Arrivals

WAIT_SECONDS = 1
EARLIER_IS_OPEN = coded("earlier_patient_message", "An earlier message about the patient is open")


def apply(envelope: Envelope, message: LegacyMessage, arrivals: Arrivals) -> None:
    wait_for_earlier(envelope, message)
    number, details = message.patient_number, message.details(arrivals)
    if message.kind == "MERGE":
        account = changes.merge(number, message.prior_number, details)
    else:
        account = changes.update(number, details)
    if account is None and envelope.id:  # a stranger's details must not be kept
        retention.wipe_payloads(Message.objects.filter(id=envelope.id))


def record_any_death(message: LegacyMessage) -> None:
    """Commit the death at once, since the order that tells of it may yet fail or wait."""
    if message.tells_of_death and message.patient_number:
        with transaction.atomic():
            changes.record_death(hashes.patient(message.patient_number))


def wait_for_earlier(envelope: Envelope, message: LegacyMessage) -> None:
    """Raise Postponed while an earlier message about the patient is open.

    That message may be a merge, which changes whom this message's patient numbers name.
    """
    if envelope.id is None:  # handled inside its request, so it has no place in the queue
        return
    for number in filter(None, (message.patient_number, message.prior_number)):
        if messages.find_open(hashes.patient(number)).filter(id__lt=envelope.id).exists():
            raise Postponed(EARLIER_IS_OPEN(), WAIT_SECONDS)
