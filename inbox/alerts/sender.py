"""The one sender of alerts, technical and urgent alike.

Each call has a thread of its own, so a channel that hangs delays no other alert. No lock is held
while a channel is called: a sender holds a delivery for a few seconds and keeps renewing that
hold, so another sender takes over soon after one dies or freezes. An alert may then arrive twice.
"""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce, Greatest, Least, Now

from inbox.alerts import channels
from inbox.alerts.channels import Alert, Channel, Outcome
from inbox.phrases import phrase

HOLD = timedelta(seconds=3)
SHORTEST_WAIT = timedelta(seconds=1)
LONGEST_CALL_SECONDS = 60  # Apprise's timeouts end a silent call, but not one that trickles


@dataclass(frozen=True)
class Batch:
    """One alert, and the deliveries that it settles."""

    channel: Channel
    alert: Alert
    deliveries: QuerySet[Any]
    on_delivered: Callable[[], object]
    longest_wait: timedelta  # between two tries


class Call:
    """An alert on its way to a channel."""

    def __init__(self, channel: Channel, alert: Alert) -> None:
        self._outcome: Outcome | None = None
        self._deadline = time.monotonic() + LONGEST_CALL_SECONDS
        # A daemon, so that a channel which hangs cannot keep the process from ending.
        threading.Thread(target=self._make, args=[channel, alert], daemon=True).start()

    def _make(self, channel: Channel, alert: Alert) -> None:
        self._outcome = channels.send(channel, alert)

    @property
    def outcome(self) -> Outcome | None:
        """None while the call lasts."""
        if self._outcome is None and time.monotonic() > self._deadline:
            return Outcome(False, phrase("The channel did not answer."))
        return self._outcome


class Sender:
    def __init__(self) -> None:
        self._in_hand: dict[Call, Batch] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._in_hand)

    def start(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            free = batch.deliveries.filter(held_until__lte=Now())
            if free.update(held_until=Now() + HOLD, trying_since=Coalesce("trying_since", Now())):
                self._in_hand[Call(batch.channel, batch.alert)] = batch

    def tend(self) -> None:
        """Record the calls that have ended, and keep hold of the others.

        A call stays in hand until it is recorded, so that a database which takes no writes does
        not make the same alert go out again and again.
        """
        for call, batch in list(self._in_hand.items()):
            if outcome := call.outcome:
                _record(batch, outcome)
                del self._in_hand[call]
            else:
                batch.deliveries.update(held_until=Now() + HOLD)


def _record(batch: Batch, outcome: Outcome) -> None:
    if outcome.is_delivered:
        batch.on_delivered()
    else:
        # Waiting as long as it has been failing doubles the wait each time.
        failing_for = Now() - F("trying_since")
        wait = Least(Greatest(failing_for, Value(SHORTEST_WAIT)), Value(batch.longest_wait))
        batch.deliveries.update(held_until=Now(), due_at=Now() + wait)
    channels.record(batch.channel, outcome)
