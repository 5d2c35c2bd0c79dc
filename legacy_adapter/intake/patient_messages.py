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
    if account is None and envelope.id:  # a stranger's details go as her message completes
        retention.wipe_payloads(Message.objects.filter(id=envelope.id))


def record_any_death(message: LegacyMessage) -> None:
    """It commits by itself: an order that tells of a death may yet fail, or wait for a lookup."""
    if message.tells_of_death and message.patient_number:
        with transaction.atomic():
            changes.record_death(hashes.patient(message.patient_number))


def wait_for_earlier(envelope: Envelope, message: LegacyMessage) -> None:
    """Raises Postponed while a message about the patient that came earlier is open.

    It may be a merge, under another subject, that changes whom this message's numbers name.
    """
    for number in filter(None, (message.patient_number, message.prior_number)):
        if (
            envelope.id
            and messages.open_about(hashes.patient(number)).filter(id__lt=envelope.id).exists()
        ):
            raise Postponed(EARLIER_IS_OPEN(), WAIT_SECONDS)
