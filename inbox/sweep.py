"""The chore that moves on whatever has stopped. Several sweeps at once are harmless."""

import logging
from datetime import datetime

from django.utils import timezone

from inbox import ledger
from inbox.background.chores import limit_to_one_round
from inbox.background.heartbeats import run_isolated
from inbox.keys import keyring
from inbox.ledger import counts, wakeups
from inbox.models import Breaker, Heartbeat, Message
from inbox.outbound import breaker
from inbox.topics import TOPICS

logger = logging.getLogger(__name__)


def sweep() -> None:
    for step in (
        _free_expired_claims,
        _repair_stranded,
        _tend_breakers,
        _wake_workers,
        counts.fold,
    ):
        run_isolated(step)
    Heartbeat("sweep", at=timezone.now()).save()
    # This tells `reencrypt` which key the running processes write with.
    Heartbeat(f"key {keyring.current_key_id()}", at=timezone.now()).save()


def oldest_due(topic: str) -> datetime | None:
    due = Message.objects.due().filter(topic=topic)
    return due.order_by("due_at").values_list("due_at", flat=True).first()


def _free_expired_claims() -> None:
    for claim in limit_to_one_round(ledger.expired_claims()):
        run_isolated(_free, claim)


def _free(claim: ledger.Claim) -> None:
    ending = claim.lease_lost()
    if ledger.end(claim, ending).recorded:
        logger.warning("The lease of message %s ran out; it is now %s", claim.id, ending.status)


def _repair_stranded() -> None:
    for topic, subject in limit_to_one_round(ledger.stranded_subjects()):
        run_isolated(ledger.repair, topic, subject)


def _tend_breakers() -> None:
    for service in Breaker.objects.values_list("service", flat=True):
        run_isolated(breaker.tend, service)


def _wake_workers() -> None:
    """Covers both a retry that has come due and a wake-up that was lost."""
    for topic in TOPICS:
        if oldest_due(topic):
            wakeups.wake(topic)
