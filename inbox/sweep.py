"""Beat's round for whatever is stuck. Several at once are harmless."""

import logging
from collections.abc import Callable
from datetime import datetime

from django.utils import timezone

from inbox import ledger
from inbox.keys import keyring
from inbox.ledger import counts, wakeups
from inbox.models import Breaker, Heartbeat, Message
from inbox.outbound import breaker
from inbox.topics import TOPICS

logger = logging.getLogger(__name__)


def sweep() -> None:
    for claim in ledger.expired_claims():
        survive(_free, claim)
    for topic, subject in ledger.stranded_subjects():
        survive(ledger.repair, topic, subject)
    for service in Breaker.objects.values_list("service", flat=True):
        survive(breaker.tend, service)
    for topic in TOPICS:
        # Covers both a retry that has come due and a wake-up that was lost.
        if oldest_due(topic):
            wakeups.wake(topic)
    survive(counts.fold)
    # The second tells `reencrypt` which key the running processes write with.
    for chore in ("sweep", f"key {keyring.current_key_id()}"):
        Heartbeat(chore, at=timezone.now()).save()


def oldest_due(topic: str) -> datetime | None:
    due = Message.objects.due().filter(topic=topic)
    return due.order_by("due_at").values_list("due_at", flat=True).first()


def survive(step: Callable[..., object], *arguments: object) -> None:
    """One bad row must not end a round."""
    try:
        step(*arguments)
    except Exception:
        logger.exception("A chore's step %s failed", step.__name__)


def _free(claim: ledger.Claim) -> None:
    ending = claim.lease_lost()
    if ledger.end(claim, ending).recorded:
        logger.warning("The lease of message %s ran out; it is now %s", claim.id, ending.status)
