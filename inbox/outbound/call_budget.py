"""What the outside calls of one attempt share: a deadline, and the record of their tries."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.conf import settings

# Calls get this much of the lease, so that the worker can still record how they went.
SHARE_OF_LEASE = 0.7


def _deadline() -> float:
    return time.monotonic() + float(settings.ENV.INBOX_LEASE_SECONDS) * SHARE_OF_LEASE


@dataclass
class Budget:
    deadline: float = field(default_factory=_deadline)
    calls: list[dict[str, object]] = field(default_factory=list)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def timeout(self) -> float:
        """How long the next call may take."""
        return max(0.05, min(float(settings.ENV.HTTP_TIMEOUT_SECONDS), self.seconds_left))


_budget: ContextVar[Budget | None] = ContextVar("call_budget", default=None)


def current() -> Budget:
    return _budget.get() or Budget()


@contextmanager
def open_budget() -> Iterator[Budget]:
    budget = Budget()
    outer = _budget.set(budget)
    try:
        yield budget
    finally:
        _budget.reset(outer)
