"""The whole product at its default settings, against a hospital at its real speeds."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks import traffic
from standalone.ports import free_port
from testbed.stack import INTAKE, TIMERS, Stack
from testbed.waiting import eventually

BURST = 273
SYNCHRONOUS_SAMPLE = 5


@contextmanager
def installed(notices: bool = False, **settings: str) -> Iterator[Stack]:
    with Stack(1, notices, **dict.fromkeys(TIMERS, ""), **settings) as stack:
        yield stack.up().with_sample_forms()


class Seconds(NamedTuple):
    median_answer: float
    until_last_result: float


def burst(stack: Stack, count: int = BURST, port: int = 0) -> Seconds:
    messages = traffic.messages(count, count, prefix=f"B{time.time_ns()}")
    hospital = stack.simulator.hospital
    hospital.deliveries.clear()
    started = time.perf_counter()
    answers = traffic.post(port or int(stack.environ["PORT"]), INTAKE, messages, connections=1)
    eventually(lambda: len(hospital.deliveries) >= count, "the last result", seconds=3600)
    seconds = time.perf_counter() - started
    eventually(stack.is_drained)
    reported = sorted((each["srvyDrawupNo"], each["resultCd"]) for each in hospital.results)
    if reported != sorted((each["srvyDrawupNo"], "REGISTERED") for each in messages):
        raise RuntimeError("Not every message was registered and reported once.")
    return Seconds(statistics.median(answers), seconds)


def against_synchronous(rounds: int) -> dict[str, float]:
    """Return the median seconds of an answer and of a burst, queued and synchronous."""
    port = free_port()
    seconds = defaultdict(list)
    off = {"PORT": str(port), "INBOX_ENABLED": "false", "LOOKUP_CACHE_SECONDS": "0"}
    with installed() as stack, stack.beside("web", **off) as web:
        stack.wait_until_ready(f"http://127.0.0.1:{port}", web)
        for _ in range(rounds):
            queued = burst(stack)
            sample = burst(stack, SYNCHRONOUS_SAMPLE, port)
            seconds["answer"].append(queued.median_answer)
            seconds["burst"].append(queued.until_last_result)
            seconds["synchronous answer"].append(sample.median_answer)
            seconds["synchronous burst"].append(
                sample.until_last_result * BURST / SYNCHRONOUS_SAMPLE
            )
    return {name: statistics.median(each) for name, each in seconds.items()}


def nodes(rounds: int, count: int = 64) -> dict[str, list[float]]:
    """Measure messages a second without the cache, so that the hospital's latency is the limit."""
    rates: dict[str, list[float]] = {"one": [], "two": []}
    with installed(LOOKUP_CACHE_SECONDS="0") as stack:
        for _ in range(rounds):
            rates["one"].append(count / burst(stack, count).until_last_result)
            with stack.beside("worker"):
                burst(stack, count)  # while the second node starts
                rates["two"].append(count / burst(stack, count).until_last_result)
    return rates
