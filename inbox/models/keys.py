from django.db import models

from inbox.crypto.fields import SealedBytes
from inbox.models.base import Bookkeeping


class KeyInUse(Bookkeeping):
    """An encryption key that stored data may be sealed under, with its copy of the hash key."""

    id = models.TextField(primary_key=True)
    hash_key = SealedBytes()


class IdempotencyKey(Bookkeeping):
    """A sender's key and the answer it got. No foreign key: it may outlive the message."""

    digest = models.TextField(primary_key=True)
    body_digest = models.TextField()
    owner_key = models.TextField(db_index=True)
    message_id = models.BigIntegerField(null=True, help_text="Empty if handled in the request.")
    created_at = models.DateTimeField(db_index=True)
