"""Taking messages in: once per idempotency key, and queued unless the rollback switch is on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from inbox import ledger
from inbox.keys import keyring
from inbox.ledger import idempotency
from inbox.models import Message, Pause, Status
from inbox.outbound import call_budget
from inbox.topics import TOPICS, Envelope

IDEMPOTENCY_WINDOW = timedelta(days=90)
# A batch holds a lock for each subject, and PostgreSQL has room for 6,400 locks by default.
# So batches are limited in size, and take turns.
LARGEST_BATCH = 2000
BATCHES_LOCK = "batches"


class KeyReused(Exception):
    """The idempotency key came before, with another body."""


class Offer(NamedTuple):
    envelope: Envelope
    idempotency_key: str = ""  # a blank one matches nothing and is not kept
    content: bytes | None = None  # what must come with that key again; by default, the payload


@dataclass(frozen=True)
class Receipt:
    id: int | None  # None: handled inside the request
    is_repeat: bool = field(default=False, compare=False)

    @property
    def status(self) -> Status:
        return Status.COMPLETED if self.id is None else Status.RECEIVED


def accept(envelope: Envelope, idempotency_key: str = "") -> Receipt:
    """Returns only after the commit. With the inbox off, raises whatever the handler raises."""
    [receipt] = accept_all([Offer(envelope, idempotency_key)])
    return receipt


def accept_all(offers: Sequence[Offer]) -> list[Receipt]:
    """Commit those whose key has not come before: all of them in their order, or none.

    They share a topic, and no two share a key. Several always queue, even with the inbox off.
    """
    if not 0 < len(offers) <= LARGEST_BATCH:
        raise ValueError(f"A batch holds from 1 to {LARGEST_BATCH} messages.")
    first, is_alone = offers[0].envelope, len(offers) == 1
    keys = _Keys(offers)
    if is_alone and settings.ENV.INBOX_ENABLED:  # in one round trip
        return [keys.add_once(first) if keys.digests else Receipt(ledger.add(first))]

    effect = None
    inline = is_alone and not _must_queue(first)
    if inline:
        if earlier := keys.earlier_receipts():
            return [earlier[0]]
        with call_budget.opened():
            effect = TOPICS[first.topic].handle(first)

    subjects = sorted({offer.envelope.subject for offer in offers})
    # One key may come with two subjects at once. Between batches, their one lock sees to that.
    locks = [*subjects, *keys.digests] if is_alone else [BATCHES_LOCK, *subjects]
    with transaction.atomic():
        earlier = keys.earlier_receipts(locks)
        new = [place for place in range(len(offers)) if place not in earlier]
        # Asked again under the lock: a message may have been queued during the lookups.
        if new and inline and not _must_queue(first):
            if effect:
                effect()
            ledger.mark_overtaken(first.topic, first.subject)
            receipts = {0: Receipt(None)}
        else:
            ids = ledger.add_all([offers[place].envelope for place in new])
            receipts = dict(zip(new, map(Receipt, ids), strict=True))
        keys.remember(receipts)
    return [receipt for _, receipt in sorted((earlier | receipts).items())]


def known_keys(topic: str, keys: Iterable[str]) -> set[str]:
    """Those under which an offer would be taken for a repeat."""
    by_digest = {_digest(topic, key): key for key in keys}
    return {by_digest[each] for each in idempotency.known([*by_digest], IDEMPOTENCY_WINDOW)}


def _digest(topic: str, key: str) -> str:
    return keyring.digest(f"idempotency key {topic}", key)


def _must_queue(envelope: Envelope) -> bool:
    return (
        Message.objects.open().filter(topic=envelope.topic, subject=envelope.subject).exists()
        or Pause.objects.filter(topic=envelope.topic).exists()
    )


class _Keys:
    """The offers' idempotency keys, by each offer's place."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        self._keys = {
            place: idempotency.Key(
                _digest(envelope.topic, key),
                keyring.digest("body", envelope.payload if content is None else content),
                envelope.owner_key,
            )
            for place, (envelope, key, content) in enumerate(offers)
            if key
        }
        self.digests = [key.digest for key in self._keys.values()]

    def add_once(self, envelope: Envelope) -> Receipt:
        [key] = self._keys.values()
        stored, is_new = ledger.add_once(envelope, key, IDEMPOTENCY_WINDOW)
        if stored.body_digest != key.body_digest:
            raise KeyReused
        return Receipt(stored.message_id, is_repeat=not is_new)

    def earlier_receipts(self, locking: Sequence[str] = ()) -> dict[int, Receipt]:
        known = idempotency.known(self.digests, IDEMPOTENCY_WINDOW, locking)
        receipts = {}
        for place, key in self._keys.items():
            if earlier := known.get(key.digest):
                if earlier.body_digest != key.body_digest:
                    raise KeyReused
                receipts[place] = Receipt(earlier.message_id, is_repeat=True)
        return receipts

    def remember(self, receipts: dict[int, Receipt]) -> None:
        new = ((key, receipts[place]) for place, key in self._keys.items() if place in receipts)
        idempotency.remember([key._replace(message_id=receipt.id) for key, receipt in new])
