"""The one sender of alerts, technical and urgent alike.

Each call has a thread of its own, so a channel that hangs delays no other alert. No lock is held
while a channel is called: a sender holds a delivery for a few seconds and keeps renewing that
hold, so another sender takes over soon after one dies or freezes. An alert may then arrive twice.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce, Greatest, Least, Now

from inbox.alerts import channels
from inbox.alerts.channels import Alert, Call, Channel

HOLD = timedelta(seconds=3)
SHORTEST_WAIT = timedelta(seconds=1)
# The next try does not wait for a call, so the call can afford to wait long. A late answer then
# ends the tries at a slow channel, which may be passing each of them on.
ANSWER_SECONDS = 30
PLAIN_FAILURE_SECONDS = 3  # a call that fails sooner was refused, and did not time out


@dataclass(frozen=True)
class Batch:
    """One alert, and the deliveries that it settles."""

    channel: Channel
    alert: Alert
    deliveries: QuerySet[Any]
    on_delivered: Callable[[], object]
    longest_wait: timedelta  # between two tries at a channel that refuses the alert
    silent_wait: timedelta  # between two tries at a channel that gives no answer


@dataclass
class _Try:
    batch: Batch
    call: Call
    holds_until: float  # then the next try may begin, even if this try's call still lasts
    is_delivered: bool = False
    is_settled: bool = False  # the alert is delivered, or is left to the next try
    is_recorded: bool = False  # in its channel's state


class Sender:
    def __init__(self) -> None:
        self._tries: list[_Try] = []

    @property
    def is_busy(self) -> bool:
        return not all(each.is_recorded for each in self._tries)

    def start(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            free = batch.deliveries.filter(held_until__lte=Now())
            if free.update(held_until=Now() + HOLD, trying_since=Coalesce("trying_since", Now())):
                call = Call(batch.channel, batch.alert, ANSWER_SECONDS)
                holds_until = time.monotonic() + batch.silent_wait.total_seconds()
                self._tries.append(_Try(batch, call, holds_until))

    def tend(self) -> None:
        """Record the calls' outcomes, and keep hold of the deliveries that are in hand.

        A try stays until it is recorded, so that a database which takes no writes does not make
        the same alert go out again and again.
        """
        for each in list(self._tries):
            outcome = each.call.outcome
            if each.call.has_reached_anyone:
                if not each.is_delivered:
                    each.batch.on_delivered()
                    each.is_delivered = each.is_settled = True
            elif not each.is_settled:
                _hold_or_release(each, has_failed=outcome is not None)
            if outcome and not each.is_recorded:
                channels.record(each.batch.channel, outcome, each.call.began_at)
                each.is_recorded = True
            if each.is_settled and each.is_recorded:
                self._tries.remove(each)


def _hold_or_release(attempt: _Try, has_failed: bool) -> None:
    batch = attempt.batch
    if has_failed and attempt.call.seconds < PLAIN_FAILURE_SECONDS:
        # Waiting as long as it has been failing doubles the wait each time.
        failing_for = Now() - F("trying_since")
        wait = Least(Greatest(failing_for, Value(SHORTEST_WAIT)), Value(batch.longest_wait))
        batch.deliveries.exclude(trying_since=None).update(held_until=Now(), due_at=Now() + wait)
        attempt.is_settled = True
    elif time.monotonic() < attempt.holds_until:
        batch.deliveries.update(held_until=Now() + HOLD)
    else:
        batch.deliveries.update(held_until=Now())
        attempt.is_settled = True
