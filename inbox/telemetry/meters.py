"""Counters and histograms, summed in Redis so that any web process reports for all machines.

If Redis loses them they start again from zero, which Prometheus takes as a counter reset.
"""

import json
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from django_redis import get_redis_connection

from inbox.background.batcher import Batcher

REDIS_KEY = "survey-inbox:meters"
MICROSECONDS = 1_000_000
SUM = -1  # the slot that holds a histogram's sum; its buckets are slots 0 and up

Series = tuple[str, tuple[str, ...], int]  # name, label values, slot


@dataclass(frozen=True)
class Meter:
    """A counter, or with `buckets` a histogram. Label values come from the code, never input."""

    name: str
    description: str
    labels: tuple[str, ...]
    buckets: tuple[float, ...] = ()

    def count(self, *labels: str) -> None:
        batcher.add({(self.name, labels, 0): 1})

    def observe(self, seconds: float, *labels: str) -> None:
        batcher.add(
            {
                (self.name, labels, bisect_left(self.buckets, seconds)): 1,
                (self.name, labels, SUM): int(seconds * MICROSECONDS),
            }
        )


def totals() -> dict[Series, int]:
    batcher.flush()
    stored = get_redis_connection().hgetall(REDIS_KEY)
    series = ((json.loads(field), int(amount)) for field, amount in stored.items())
    return {(name, tuple(labels), slot): amount for (name, labels, slot), amount in series}


def _add_to_redis(amounts: Counter[Series]) -> None:
    with get_redis_connection().pipeline() as transaction:
        for series, amount in amounts.items():
            transaction.hincrby(REDIS_KEY, json.dumps(series), amount)
        transaction.execute()


METERS: list[Meter] = []  # each app adds its own in its `ready()`
batcher = Batcher("record metrics", _add_to_redis, rest=0.25)
