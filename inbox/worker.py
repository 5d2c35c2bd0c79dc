"""Claim, handle, record: all that a worker does."""

import logging
import time
from contextlib import nullcontext
from functools import partial

import tenacity
from django.conf import settings
from django.db import connection
from django.utils import timezone

from inbox import ledger, topics
from inbox.background import interleaving, queues
from inbox.background.diagnosis import as_failure as as_failure
from inbox.errors import DATABASE_AWAY
from inbox.keys import keyring
from inbox.ledger import pacing, wakeups
from inbox.models import Status
from inbox.outbound import call_budget
from inbox.telemetry import log_context, tracing
from inbox.telemetry.meters import Meter

logger = logging.getLogger(__name__)

END_TO_END = Meter(
    "end_to_end_seconds",
    "From storing a message to completing it.",
    ("topic",),
    (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 7200),
)


def drain(topic: str) -> None:
    """Work through due messages for a moment, and finish those in hand."""
    keyring.hash_key()  # with a wrong key, claim nothing
    shift = _Shift(topic)
    interleaving.run(shift.next_job, queues.in_hand_per_slot(topics.named(topic), settings.ENV))
    if shift.found_work and time.monotonic() > shift.ends_at:
        wakeups.wake(topic)


class _Shift:
    """One task's time for taking messages. It is short, since a stopping worker waits it out."""

    def __init__(self, topic: str) -> None:
        now, lease = time.monotonic(), settings.ENV.INBOX_LEASE_SECONDS
        self.topic = topic
        self.found_work = False
        self.ends_at = now + min(1, lease / 10)
        # While one of its messages is still waiting for an answer, the slot stays open to others.
        # This leaves the last of them its calls' share of the lease, within the task's limit.
        self._overtime_ends_at = now + lease / 5
        self._in_hand = 0  # of those taken in regular time
        self._look_again_at = now

    def next_job(self) -> interleaving.Job | None:
        now = time.monotonic()
        is_open = now <= (self._overtime_ends_at if self._in_hand else self.ends_at)
        if now < self._look_again_at or (self.found_work and not is_open):
            return None
        claim = ledger.claim(self.topic)
        if claim is None:
            self._found_none()
            return None
        if not self.found_work:
            self.found_work = True
            wakeups.wake(self.topic)  # each worker that finds work wakes one more
        return partial(self._work, claim, is_regular=now <= self.ends_at)

    def _work(self, claim: ledger.Claim | None, is_regular: bool) -> None:
        self._in_hand += is_regular
        while claim:
            # A message that kills its worker costs all those in hand a lease. One that has lost a
            # lease never waits among others again, so only the culprit loses enough to be DEAD.
            with interleaving.uninterrupted() if claim.lost_leases else nullcontext():
                claim = attempt(claim, go_on_until=self.ends_at)
        self._in_hand -= is_regular
        if time.monotonic() < self.ends_at:
            self._found_none()

    def _found_none(self) -> None:
        self._look_again_at = time.monotonic() + interleaving.LOOK_AGAIN_SECONDS / 2


def attempt(claim: ledger.Claim, go_on_until: float = 0) -> ledger.Claim | None:
    """Handle the message and record how it went. Returns the next, if there is time for one."""
    number = claim.attempts + 1
    with (
        tracing.span(
            f"attempt {claim.topic}", claim.trace_context, message_id=claim.id, attempt=number
        ) as span,
        log_context.adding(topic=claim.topic, message_id=claim.id, attempt=number),
        call_budget.opened() as budget,
    ):
        try:
            pacing.require_turn(claim)
            effect = topics.named(claim.topic).handle(claim.envelope())
            ending = claim.completed()
            ended = ledger.end(claim, ending, effect, budget.calls, time.monotonic() < go_on_until)
        except Exception as error:
            ending = claim.failed(as_failure(error))
            ended = _outlasting_the_database(budget)(
                lambda: ledger.end(
                    claim, ending, None, budget.calls, time.monotonic() < go_on_until
                )
            )
        span.set_attribute("status", ending.status.value if ended.recorded else "claim lost")
        _report(claim, ending, ended.recorded)
    return ended.next_claim


def _outlasting_the_database(budget: call_budget.Budget) -> tenacity.Retrying:
    """A short outage of the database would otherwise cost the message a whole lease."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(DATABASE_AWAY),
        stop=tenacity.stop_before_delay(min(budget.seconds_left, 20)),
        wait=tenacity.wait_fixed(0.5),
        after=lambda _: connection.close(),
        reraise=True,
    )


def _report(claim: ledger.Claim, ending: ledger.Ending, recorded: bool) -> None:
    if not recorded:
        logger.warning("The claim was lost, so nothing was committed")
    elif ending.status == Status.COMPLETED:
        END_TO_END.observe((timezone.now() - claim.received_at).total_seconds(), claim.topic)
        logger.info("COMPLETED")
    elif ending.outcome:
        level = logging.ERROR if ending.status == Status.DEAD else logging.WARNING
        logger.log(level, "%s: %s", ending.status, ending.failure)
