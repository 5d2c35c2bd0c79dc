"""Faults that strike at seeded random times, whether or not the last one is over."""

import random
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Event

import psycopg
import redis

from simulator.faults import Fault
from testbed.disruptions import Disruption, frozen, misbehaving
from testbed.stack import Stack
from testbed.starvation import END_OTHERS

MEAN_GAP_SECONDS = 7
MOST_MESSAGES_PER_FAULT = 180  # so that a faster machine does not get off with fewer faults
SECONDS = (1, 6)
WORKERS = [
    f"worker-{queue}" for queue in ("registration", "results", "notices", "chores", "urgent")
]


def _at_once(act: Callable[[Stack], object]) -> Disruption:
    @contextmanager
    def disruption(stack: Stack) -> Iterator[None]:
        with suppress(redis.RedisError, psycopg.OperationalError):  # another fault has it down
            act(stack)
        yield

    return disruption


def _killed(program: str, children: bool = True) -> Disruption:
    return _at_once(lambda stack: stack.signal(program, signal.SIGKILL, children))


def _flush(stack: Stack) -> None:
    with redis.Redis.from_url(stack.setting("REDIS_URL"), socket_timeout=1) as client:
        client.flushall()


def _answering(service: str, *faults: Fault) -> list[Disruption]:
    return [partial(misbehaving, **{service: fault}) for fault in faults]


_AWAY = (Fault("fail"), Fault("refuse"), Fault("hang"), Fault("slow", seconds=0.5))
# By target. One target has one fault at a time.
DISRUPTIONS: dict[str, list[Disruption]] = {
    **{
        name: [_killed(name), _killed(name, children=False), partial(frozen, program=name)]
        for name in ("web", "beat", *WORKERS)
    },
    "postgres": [
        _killed("postgres"),
        partial(frozen, program="postgres"),
        _at_once(lambda stack: stack.sql(END_OTHERS)),
    ],
    "redis": [_killed("redis"), partial(frozen, program="redis"), _at_once(_flush)],
    "lookups": _answering("lookups", *_AWAY),
    "results": _answering("results", *_AWAY, Fault("lose-answer")),
    "alimtalk": _answering("alimtalk", *_AWAY, Fault("lose-answer"), Fault("lose-answer")),
    "alerts": _answering("alerts", *_AWAY),
}


@dataclass
class Counts:
    faults: int = 0
    overlapping: int = 0  # began while another's time was still running


def run(stack: Stack, chance: random.Random, calm: Event, accepted: Callable[[], int]) -> Counts:
    """Strike until `calm` is set, and wait for the last fault to end."""
    counts, lasting = Counts(), dict[str, Future[None]]()
    with ThreadPoolExecutor(len(DISRUPTIONS)) as pool:
        while _wait_for_turn(chance, calm, accepted, counts.faults):
            target = chance.choice(list(DISRUPTIONS))
            disruption, seconds = chance.choice(DISRUPTIONS[target]), chance.uniform(*SECONDS)
            if target in lasting:
                lasting.pop(target).result()
            counts.faults += 1
            if not all(each.done() for each in lasting.values()):
                counts.overlapping += 1
            lasting[target] = pool.submit(_strike, stack, disruption, seconds)
    for each in lasting.values():
        each.result()
    return counts


def _wait_for_turn(
    chance: random.Random, calm: Event, accepted: Callable[[], int], struck: int
) -> bool:
    """Wait a random time, or until the load is a fault ahead. Return False once it is calm."""
    due_at = time.monotonic() + chance.expovariate(1 / MEAN_GAP_SECONDS)
    while True:
        is_calm = calm.wait(0.05)
        if accepted() >= (struck + 1) * MOST_MESSAGES_PER_FAULT:
            return True
        if is_calm or time.monotonic() >= due_at:
            return not is_calm


def _strike(stack: Stack, disruption: Disruption, seconds: float) -> None:
    with disruption(stack):
        time.sleep(seconds)
