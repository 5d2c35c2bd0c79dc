"""Work that beat starts by the clock. An app registers its chores in its `ready()`."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import time as time_of_day
from datetime import timedelta
from typing import TypeVar

from django.conf import settings

from inbox.background import celery_tasks, global_lock, heartbeats, queues
from inbox.phrases import phrase

Item = TypeVar("Item")

FEWEST_PER_ROUND = 50


@dataclass(frozen=True)
class Chore:
    name: str  # of its Celery task, and of its heartbeat
    job: Callable[[], object]
    label: str = phrase("A chore")  # for screens and alerts
    queue: str = queues.CHORES
    daily_at: time_of_day | None = None  # in TIME_ZONE; by default, every INBOX_SWEEP_SECONDS
    time_limit: float | None = celery_tasks.TIME_LIMIT

    @property
    def late_after(self) -> timedelta:
        if self.daily_at:
            return timedelta(hours=26)
        env = settings.ENV  # a round may have to wait for a slot that a hung call holds
        return timedelta(seconds=max(300, 6 * env.INBOX_SWEEP_SECONDS, 2 * env.INBOX_LEASE_SECONDS))

    def run(self) -> None:
        # A daily chore may take hours. Started by two beats, it would take the sweep's slot too.
        with global_lock.try_to_hold(self.name) if self.daily_at else nullcontext(True) as may_run:
            if may_run:
                with heartbeats.record_round(self.name):
                    self.job()


_chores: dict[str, Chore] = {}


def register(*chores: Chore) -> None:
    for chore in chores:
        _chores[chore.name] = chore
        celery_tasks.define(chore.name, chore.run, chore.time_limit)


def list_registered() -> list[Chore]:
    return sorted(_chores.values(), key=lambda chore: chore.name)


def limit_to_one_round(items: Iterable[Item]) -> Iterator[Item]:
    """Yield items for half of the time between two rounds, so that the sweep gets a slot too."""
    stop_at = time.monotonic() + settings.ENV.INBOX_SWEEP_SECONDS / 2
    for done, item in enumerate(items):
        if done >= FEWEST_PER_ROUND and time.monotonic() > stop_at:
            return
        yield item
