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
    """Work through due messages for a moment. A stopping worker waits for no more than that."""
    keyring.hash_key()  # with a wrong key, claim nothing
    stop_at = time.monotonic() + min(1, settings.ENV.INBOX_LEASE_SECONDS / 10)
    found_work = False

    def next_job() -> interleaving.Job | None:
        nonlocal found_work
        claim = None if found_work and time.monotonic() > stop_at else ledger.claim(topic)
        if claim and not found_work:
            found_work = True
            wakeups.wake(topic)  # each worker that finds work wakes one more, until one finds none
        return claim and partial(_attempt_in_turn, claim, stop_at)

    interleaving.run(next_job, queues.in_hand_per_slot(topics.named(topic), settings.ENV))
    if found_work and time.monotonic() > stop_at:
        wakeups.wake(topic)


def _attempt_in_turn(claim: ledger.Claim | None, go_on_until: float) -> None:
    while claim:
        # A message that kills its worker costs all those in hand a lease. One that has lost a
        # lease never waits among others again, so only the culprit can lose enough to be DEAD.
        with interleaving.uninterrupted() if claim.lost_leases else nullcontext():
            claim = attempt(claim, go_on_until)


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
