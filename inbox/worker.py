"""Claim, handle, record: all that a worker does."""

import logging
import time
from contextlib import nullcontext
from functools import partial
from uuid import UUID

import tenacity
from django.conf import settings
from django.db import connection
from django.utils import timezone

from inbox import ledger, topics
from inbox.background import interleaving, queues
from inbox.background.diagnosis import as_failure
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
    """The time in which one task takes messages. It is short, as a stopping worker waits it out."""

    def __init__(self, topic: str) -> None:
        now, lease = time.monotonic(), settings.ENV.INBOX_LEASE_SECONDS
        self.topic = topic
        self.found_work = False
        self.ends_at = now + min(1, lease / 10)
        # While a job from before `ends_at` still waits for an answer, other jobs may start. The
        # overtime is short enough for the last job's calls to end within the task's time limit.
        self._overtime_ends_at = now + lease / 5
        self._regular_jobs: set[UUID] = set()  # by the token of each job's first claim
        self._look_again_at = now

    def next_job(self) -> interleaving.Job | None:
        now = time.monotonic()
        closes_at = self._overtime_ends_at if self._regular_jobs else self.ends_at
        if now < self._look_again_at or (self.found_work and now > closes_at):
            return None
        claim = ledger.claim(self.topic)
        if claim is None:
            self._note_empty_queue()
            return None
        if not self.found_work:
            self.found_work = True
            wakeups.wake(self.topic)  # each worker that finds work wakes one more
        if now <= self.ends_at:
            self._regular_jobs.add(claim.claim_token)
        return partial(self._work, claim)

    def _work(self, first: ledger.Claim) -> None:
        claim: ledger.Claim | None = first
        while claim:
            # A message that kills its worker costs every message in hand a lease. A message that
            # has lost a lease then runs alone, so only the culprit loses enough to be DEAD.
            with interleaving.uninterrupted() if claim.lost_leases else nullcontext():
                claim = attempt(claim, go_on_until=self.ends_at)
        self._regular_jobs.discard(first.claim_token)
        if time.monotonic() < self.ends_at:
            self._note_empty_queue()

    def _note_empty_queue(self) -> None:
        self._look_again_at = time.monotonic() + interleaving.LOOK_AGAIN_SECONDS / 2


def attempt(claim: ledger.Claim, go_on_until: float = 0) -> ledger.Claim | None:
    """Handle the message and record how it went. Returns the next claim, if time is left."""

    def end(ending: ledger.Ending, effect: topics.Effect | None = None) -> ledger.Ended:
        claim_next = time.monotonic() < go_on_until
        return ledger.end(claim, ending, effect, budget.calls, claim_next)

    number = claim.attempts + 1
    with (
        tracing.span(
            f"attempt {claim.topic}", claim.trace_context, message_id=claim.id, attempt=number
        ) as span,
        log_context.add_fields(topic=claim.topic, message_id=claim.id, attempt=number),
        call_budget.open_budget() as budget,
    ):
        try:
            pacing.require_turn(claim)
            effect = topics.named(claim.topic).handle(claim.envelope())
            ending = claim.completed()
            ended = end(ending, effect)
        except Exception as error:
            ending = claim.failed(as_failure(error))
            ended = _retry_while_database_is_away(budget)(end, ending)
        span.set_attribute("status", ending.status.value if ended.recorded else "claim lost")
        _report(claim, ending, ended.recorded)
    return ended.next_claim


def _retry_while_database_is_away(budget: call_budget.Budget) -> tenacity.Retrying:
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
