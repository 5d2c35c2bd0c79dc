"""All that a hospital asks for, at the defaults: from its post to the result and the notice."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import product, traffic
from simulator.faults import Fault
from testbed import phones, usage
from testbed.judge import judge
from testbed.stack import INTAKE, Stack
from testbed.waiting import eventually

Figures = dict[str, float]

DISPATCHES, WARMING, CONNECTIONS = 2000, 30, 4
PROVIDER_SECONDS = 0.3
PATIENCE_SECONDS = 3600
UNCHECKED = "SELECT count(*) FROM survey_notice WHERE state = 'ACCEPTED'"


class Hospital:
    """Posts for new patients only, and judges what came of it."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.sent: list[dict[str, str]] = []
        self.results = stack.simulator.hospital.deliveries
        self.notices = stack.simulator.alimtalk.messages

    def post(self, count: int) -> None:
        messages = traffic.new_patients(len(self.sent), count)
        traffic.post(int(self.stack.environ["PORT"]), INTAKE, messages, CONNECTIONS)
        self.sent += messages

    def wait_for(self, *arrivals: list) -> None:
        eventually(lambda: min(map(len, arrivals)) >= len(self.sent), seconds=PATIENCE_SECONDS)

    def require_guarantees(self) -> None:
        eventually(self.stack.is_settled)
        [(registered,)] = self.stack.sql("SELECT count(*) FROM survey_assignment")
        verdict = judge(self.sent, self.results, registered, self.notices)
        if not verdict.is_clean or self.stack.rows("DEAD"):
            raise RuntimeError(f"A guarantee was broken: {verdict}")


@contextmanager
def _warmed_up(source: Path) -> Iterator[Hospital]:
    with product.installed(notices=True, PYTHONPATH=str(source)) as stack:
        hospital = Hospital(stack)
        hospital.post(WARMING)
        hospital.wait_for(hospital.results, hospital.notices)
        yield hospital
        hospital.require_guarantees()


def dispatches(source: Path, neighbour_seconds: float = 0) -> Figures:
    with _warmed_up(source) as hospital:
        stack, slow = hospital.stack, Fault("slow", seconds=neighbour_seconds)
        stack.simulator.faults |= {"results": slow, "alimtalk": slow}
        started, used = time.perf_counter(), usage.processor_seconds(stack.process.pid)
        hospital.post(DISPATCHES)
        hospital.wait_for(hospital.results, hospital.notices)
        seconds = time.perf_counter() - started
        used = usage.processor_seconds(stack.process.pid) - used
        return {
            "rate": DISPATCHES / seconds,
            "ms of processor each": 1000 * used / DISPATCHES,
            "MB": usage.megabytes(stack.process.pid),
        }


def campaign(source: Path, count: int) -> Figures:
    """Time notices that all fall due at once, as when quiet hours end. A pause holds them."""
    with _warmed_up(source) as hospital:
        stack, notices = hospital.stack, hospital.notices
        eventually(stack.is_settled)
        stack.sql("INSERT INTO inbox_pause (topic) VALUES ('notices')")
        hospital.post(count)
        hospital.wait_for(hospital.results)
        stack.simulator.faults["alimtalk"] = Fault("slow", seconds=PROVIDER_SECONDS)
        stack.sql("DELETE FROM inbox_pause")

        eventually(lambda: len(notices) > WARMING + count // 10, seconds=PATIENCE_SECONDS)
        posted_at = time.monotonic()
        hospital.post(1)
        hospital.wait_for(notices)
        [(unchecked,)] = stack.sql(UNCHECKED)
        place = [*map(phones.of_notice, notices)].index(phones.of_message(hospital.sent[-1]))
        return {
            "rate": count / (notices[-1]["at"] - notices[WARMING]["at"]),
            "unchecked at the end": unchecked,
            "s for a new patient": notices[place]["at"] - posted_at,
            "sent after hers": len(notices) - place - 1,
            "MB": usage.megabytes(stack.process.pid),
        }


def memory(source: Path, marks: tuple[int, ...] = (10_000, 50_000)) -> dict[int, Figures]:
    """Measure each program's megabytes after so many dispatches."""
    figures: dict[int, Figures] = {}
    with _warmed_up(source) as hospital:
        stack = hospital.stack
        for mark in marks:
            hospital.post(mark - len(hospital.sent))
            hospital.wait_for(hospital.results, hospital.notices)
            programs = stack.programs() | {"whole stack": stack.process.pid}
            figures[mark] = {name: usage.megabytes(pid) for name, pid in programs.items()}
    return figures
