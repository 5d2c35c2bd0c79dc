"""Taking messages in: once per idempotency key, and queued unless the rollback switch is on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from inbox import ledger, storage
from inbox.keys import keyring
from inbox.ledger import idempotency
from inbox.ledger.idempotency import Key
from inbox.models import Message, Pause, Status
from inbox.outbound import call_budget
from inbox.topics import TOPICS, Envelope

IDEMPOTENCY_WINDOW = timedelta(days=90)
# A batch locks each subject, and PostgreSQL allows 6,400 locks. So batches take turns.
LARGEST_BATCH = 2000
BATCHES_LOCK = "batches"


class KeyReused(Exception):
    """The idempotency key came before, with another body."""


class Offer(NamedTuple):
    envelope: Envelope
    idempotency_key: str = ""  # a blank key matches nothing and is not kept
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
    """Commit the offers whose key has not come before: all of them in their order, or none.

    The offers share a topic, and no two share a key. A batch queues even with the inbox off.
    """
    if not 0 < len(offers) <= LARGEST_BATCH:
        raise ValueError(f"A batch holds from 1 to {LARGEST_BATCH} messages.")
    if len(offers) > 1:
        receipts = _queue_batch(offers)
    elif settings.ENV.INBOX_ENABLED or _must_queue(offers[0].envelope):
        receipts = [_queue_one(offers[0])]
    else:
        receipts = [_handle_in_request(offers[0])]
    if all(receipt.is_repeat for receipt in receipts):
        storage.wait_for_standby()
    return receipts


def known_keys(topic: str, keys: Iterable[str]) -> set[str]:
    """Find the keys under which an offer would be taken for a repeat."""
    by_digest = {_digest(topic, key): key for key in keys}
    known = {by_digest[each] for each in idempotency.find([*by_digest], IDEMPOTENCY_WINDOW)}
    if known:
        storage.wait_for_standby()
    return known


def _queue_one(offer: Offer) -> Receipt:
    if not offer.idempotency_key:
        return Receipt(ledger.add(offer.envelope))
    key = _make_key(offer)
    stored, is_new = ledger.add_once(offer.envelope, key, IDEMPOTENCY_WINDOW)
    return Receipt(stored.message_id) if is_new else _answer_repeat(key, stored)


def _queue_batch(offers: Sequence[Offer]) -> list[Receipt]:
    keys = {place: _make_key(offer) for place, offer in enumerate(offers) if offer.idempotency_key}
    subjects = sorted({offer.envelope.subject for offer in offers})
    with transaction.atomic():
        # Batches take turns, so their keys need no locks of their own.
        receipts = _find_repeats(keys, locking=[BATCHES_LOCK, *subjects])
        new_places = [place for place in range(len(offers)) if place not in receipts]
        ids = ledger.add_all([offers[place].envelope for place in new_places])
        new_keys = []
        for place, message_id in zip(new_places, ids, strict=True):
            receipts[place] = Receipt(message_id)
            if place in keys:
                new_keys.append(keys[place]._replace(message_id=message_id))
        idempotency.remember(new_keys)
    return [receipts[place] for place in range(len(offers))]


def _handle_in_request(offer: Offer) -> Receipt:
    envelope = offer.envelope
    keys = {0: _make_key(offer)} if offer.idempotency_key else {}
    if repeats := _find_repeats(keys):
        return repeats[0]
    with call_budget.open_budget():
        effect = TOPICS[envelope.topic].handle(envelope)
    # The key is locked too, since it may come with two subjects at once.
    locks = [envelope.subject, *(key.digest for key in keys.values())]
    with transaction.atomic():
        if repeats := _find_repeats(keys, locking=locks):
            return repeats[0]
        if _must_queue(envelope):  # another message may have been queued during the lookups
            return _queue_one(offer)
        if effect:
            effect()
        ledger.mark_overtaken(envelope.topic, envelope.subject)
        idempotency.remember(list(keys.values()))
    return Receipt(None)


def _digest(topic: str, key: str) -> str:
    return keyring.digest(f"idempotency key {topic}", key)


def _must_queue(envelope: Envelope) -> bool:
    return (
        Message.objects.open().filter(topic=envelope.topic, subject=envelope.subject).exists()
        or Pause.objects.filter(topic=envelope.topic).exists()
    )


def _make_key(offer: Offer) -> Key:
    envelope = offer.envelope
    body = envelope.payload if offer.content is None else offer.content
    digest = _digest(envelope.topic, offer.idempotency_key)
    return Key(digest, keyring.digest("body", body), envelope.owner_key)


def _find_repeats(keys: dict[int, Key], locking: Sequence[str] = ()) -> dict[int, Receipt]:
    """Take the locks, and answer each key that has come before. Both dicts are by offer's place."""
    stored = idempotency.find([key.digest for key in keys.values()], IDEMPOTENCY_WINDOW, locking)
    return {
        place: _answer_repeat(key, stored[key.digest])
        for place, key in keys.items()
        if key.digest in stored
    }


def _answer_repeat(key: Key, stored: Key) -> Receipt:
    if stored.body_digest != key.body_digest:
        raise KeyReused
    return Receipt(stored.message_id, is_repeat=True)
