"""Taking a message in: once per idempotency key, and queued unless the rollback switch is on."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.keys import keyring
from inbox.models import IdempotencyKey, Message, Pause, Status
from inbox.outbound import call_budget
from inbox.topics import TOPICS, Envelope

IDEMPOTENCY_WINDOW = timedelta(days=90)


class KeyReused(Exception):
    """The idempotency key came before, with another body."""


@dataclass(frozen=True)
class Receipt:
    id: int | None  # None: handled inside the request

    @property
    def status(self) -> Status:
        return Status.COMPLETED if self.id is None else Status.RECEIVED


def accept(envelope: Envelope, idempotency_key: str = "") -> Receipt:
    """Returns only after the commit. With the inbox off, raises whatever the handler raises."""
    if settings.ENV.INBOX_ENABLED and not idempotency_key:
        return Receipt(ledger.add(envelope))

    key = _Key(envelope, idempotency_key)
    effect = None
    inline = not settings.ENV.INBOX_ENABLED and not _must_queue(envelope)
    if inline:
        if earlier := key.earlier_receipt():
            return earlier
        with call_budget.opened():
            effect = TOPICS[envelope.topic].handle(envelope)

    with transaction.atomic():
        ledger.lock(envelope.subject)
        key.lock()
        if earlier := key.earlier_receipt():
            return earlier
        # Asked again under the lock: a message may have been queued during the lookups.
        if inline and not _must_queue(envelope):
            if effect:
                effect()
            ledger.mark_overtaken(envelope.topic, envelope.subject)
            receipt = Receipt(None)
        else:
            receipt = Receipt(ledger.add(envelope))
        key.remember(receipt)
    return receipt


def _must_queue(envelope: Envelope) -> bool:
    return (
        Message.objects.open().filter(topic=envelope.topic, subject=envelope.subject).exists()
        or Pause.objects.filter(topic=envelope.topic).exists()
    )


class _Key:
    """A sender's idempotency key. A blank one matches nothing and is not kept."""

    def __init__(self, envelope: Envelope, key: str) -> None:
        self._digest = key and keyring.digest(f"idempotency key {envelope.topic}", key)
        self._body_digest = key and keyring.digest("body", envelope.payload)
        self._owner_key = envelope.owner_key

    def lock(self) -> None:
        """The same key may come with two subjects at once. Always taken after the subject."""
        if self._digest:
            ledger.lock(self._digest)

    def earlier_receipt(self) -> Receipt | None:
        if not self._digest:
            return None
        earlier = IdempotencyKey.objects.filter(
            digest=self._digest, created_at__gt=timezone.now() - IDEMPOTENCY_WINDOW
        ).first()
        if earlier and earlier.body_digest != self._body_digest:
            raise KeyReused
        return Receipt(earlier.message_id) if earlier else None

    def remember(self, receipt: Receipt) -> None:
        if self._digest:
            IdempotencyKey(
                self._digest, self._body_digest, self._owner_key, receipt.id, timezone.now()
            ).save()
