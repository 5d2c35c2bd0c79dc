"""Holding a paced requeue to its pace.

The requeued rows fall due one after another. But a pause or an outage leaves many of them due at
once, so each row asks for its turn again when it is claimed.
"""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inbox.errors import Postponed
from inbox.ledger.claims import Claim
from inbox.models import Message, Pace
from inbox.phrases import coded

PACED = coded("paced", "Keeping to the pace of its requeue")


def begin(topic: str) -> None:
    """Forget the turns of an earlier requeue, if none of its rows is left to take them."""
    if not Message.objects.open().filter(topic=topic, pace__isnull=False).exists():
        Pace.objects.filter(topic=topic).delete()


def require_turn(claim: Claim) -> None:
    """Raises Postponed, to the end of the line, if the claim would run ahead of its pace."""
    if claim.pace is None:
        return
    now = timezone.now()
    # Rows that fall due are woken by the sweep, so one sweep's worth may start at once.
    leeway = timedelta(seconds=settings.ENV.INBOX_SWEEP_SECONDS)
    with transaction.atomic():
        pace, _ = Pace.objects.select_for_update().get_or_create(
            topic=claim.topic, defaults={"free_at": now, "booked_until": now}
        )
        has_turn = pace.free_at <= now + leeway
        if has_turn:
            pace.free_at = max(pace.free_at, now) + claim.pace
        else:
            pace.booked_until = max(pace.booked_until + claim.pace, pace.free_at)
        pace.save()
    if not has_turn:
        seconds = (pace.booked_until - now).total_seconds()
        raise Postponed(PACED(), seconds)
