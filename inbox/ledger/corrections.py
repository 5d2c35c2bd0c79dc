"""Putting a new message in the place of a DEAD one."""

from django.db import transaction
from django.db.models.functions import Now

from inbox.ledger.transitions import add, lock_all
from inbox.models import Message
from inbox.topics import Envelope


def correct(original: Message, envelope: Envelope, operator: str) -> int | None:
    """Add the message and settle the original, unless the original changed since it was read.

    The original keeps its payload and its history. As after a dismissal, its retention begins.
    """
    with transaction.atomic():
        lock_all([original.subject, envelope.subject])
        as_read = Message.objects.dead().filter(id=original.pk, finished_at=original.finished_at)
        if not as_read.exists():
            return None
        message_id = add(envelope)
        Message.objects.filter(id=message_id).update(corrects=original.pk, entered_by=operator)
        as_read.update(corrected_by=message_id, dismissed_at=Now(), finished_at=Now())
    return message_id
