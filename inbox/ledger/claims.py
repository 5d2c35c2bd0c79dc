"""A worker's hold on a message, and what each way of ending it costs the message."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings

from inbox import topics
from inbox.crypto.fields import Sealed, SealedBytes
from inbox.errors import BreakerOpen, Failure, Final, Outage, Postponed
from inbox.models import Attempt, Status
from inbox.phrases import coded
from inbox.topics import Envelope

MAX_LOST_LEASES = 5
LONGEST_BACKOFF = timedelta(days=1)
# Even a parked message is looked at this often: its handler may find that it is no longer needed.
LONGEST_OUTAGE_WAIT = timedelta(hours=1)

LEASE_LOST = coded("lease_lost", "The worker died or overran its lease")


@dataclass(frozen=True, slots=True)
class Ending:
    status: Status
    outcome: Attempt.Outcome | None  # None leaves no row in the history
    failure: Failure | None = None
    wait: timedelta | None = None
    outage_since: datetime | None = None


@dataclass(frozen=True, slots=True)
class Claim:
    id: int
    claim_token: UUID
    claimed_at: datetime
    topic: str
    subject: str
    payload: bytes  # still sealed, as are the reference and the reading
    reference: bytes
    owner_key: str
    sender_key: str
    trace_context: str
    received_at: datetime
    attempts: int
    lost_leases: int
    outage_since: datetime | None
    pace: timedelta | None = None
    reading: bytes | None = None

    def envelope(self, *, with_payload: bool = True) -> Envelope:
        return Envelope(
            self.topic,
            self.subject,
            SealedBytes.unseal(self.payload) if with_payload else b"",
            Sealed.unseal(self.reference),
            self.owner_key,
            self.sender_key,
            self.received_at,
            Sealed.unseal(self.reading),
            id=self.id,
        )

    def completed(self) -> Ending:
        return Ending(Status.COMPLETED, Attempt.Outcome.COMPLETED)

    def failed(self, failure: Failure) -> Ending:
        if isinstance(failure, Postponed):
            return Ending(Status.RECEIVED, None, failure, timedelta(seconds=failure.seconds))
        if isinstance(failure, Outage):
            return self._met_outage(failure)
        if isinstance(failure, Final) or self.attempts + 1 >= settings.ENV.INBOX_MAX_ATTEMPTS:
            return Ending(Status.DEAD, Attempt.Outcome.FAILED, failure)
        seconds = min(
            settings.ENV.INBOX_RETRY_SECONDS * 2**self.attempts, LONGEST_BACKOFF.total_seconds()
        )
        wait = timedelta(seconds=seconds * random.uniform(0.5, 1.5))
        return Ending(Status.FAILED, Attempt.Outcome.FAILED, failure, wait)

    def lease_lost(self) -> Ending:
        outcome, failure = Attempt.Outcome.LEASE_LOST, Failure(LEASE_LOST())
        if self.lost_leases + 1 >= MAX_LOST_LEASES:
            return Ending(Status.DEAD, outcome, failure)
        return Ending(Status.RECEIVED, outcome, failure, timedelta(), self.outage_since)

    def _met_outage(self, outage: Outage) -> Ending:
        since = self.outage_since or self.claimed_at
        wait = LONGEST_OUTAGE_WAIT
        if not isinstance(outage, BreakerOpen):
            seconds = max(outage.retry_after, settings.ENV.BREAKER_OPEN_SECONDS)
            wait = min(wait, timedelta(seconds=seconds))
        if limit := topics.named(self.topic).outage_limit:
            left = since + limit() - self.claimed_at
            if left <= timedelta():
                return Ending(Status.DEAD, Attempt.Outcome.OUTAGE, outage)
            wait = min(wait, left)
        outcome = None if self.outage_since else Attempt.Outcome.OUTAGE  # one row per outage
        return Ending(Status.RECEIVED, outcome, outage, wait, since)
