"""The whole product at its default settings, against a hospital at its real speeds."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import forms, patients, traffic
from simulator.faults import Fault
from standalone.ports import free_port
from testbed import phones, usage
from testbed.judge import judge
from testbed.stack import INTAKE, TIMERS, Stack
from testbed.waiting import eventually

Figures = dict[str, float]

BURST = 273
SYNCHRONOUS_SAMPLE = 5
DISPATCHES, WARMING, CONNECTIONS = 2000, 30, 4
PATIENTS, QUESTIONS = 96, 30
IMPORT_FORM = """
from pathlib import Path
from survey.catalogue.versions import import_questionnaire
from survey.models import Form
form, file = Form.objects.get(code="PAIN01"), Path("form.json").read_bytes()
import_questionnaire(form, file, "total", urgent=["q0=c3"])
"""
PROVIDER_SECONDS = 0.3
PATIENCE_SECONDS = 3600
UNCHECKED = "SELECT count(*) FROM survey_notice WHERE state = 'ACCEPTED'"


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
    eventually(lambda: len(hospital.deliveries) >= count, "the last result", PATIENCE_SECONDS)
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
    with installed(notices=True, PYTHONPATH=str(source)) as stack:
        hospital = Hospital(stack)
        hospital.post(WARMING)
        hospital.wait_for(hospital.results, hospital.notices)
        yield hospital
        hospital.require_guarantees()


def _processor_seconds(stack: Stack) -> Figures:
    programs = {"all": stack.process.pid} | stack.programs()
    return {name: usage.processor_seconds(pid) for name, pid in programs.items()}


def _milliseconds_each(stack: Stack, before: Figures, count: int) -> Figures:
    """Measure the processor time that each program has used since `before`."""
    now = _processor_seconds(stack)
    return {f"ms in {name}": 1000 * (now[name] - before[name]) / count for name in before}


def dispatches(source: Path, neighbour_seconds: float = 0) -> Figures:
    """Time the whole job: from the hospital's post to the result and the notice."""
    with _warmed_up(source) as hospital:
        stack, slow = hospital.stack, Fault("slow", seconds=neighbour_seconds)
        stack.simulator.faults |= {"results": slow, "alimtalk": slow}
        started, used = time.perf_counter(), _processor_seconds(stack)
        hospital.post(DISPATCHES)
        hospital.wait_for(hospital.results, hospital.notices)
        seconds = time.perf_counter() - started
        return {
            "rate": DISPATCHES / seconds,
            **_milliseconds_each(stack, used, DISPATCHES),
            "MB": usage.megabytes(stack.process.pid),
        }


def answering(source: Path) -> Figures:
    """Time patients from opening their links to the arrival of their results at the hospital."""
    ticks = {f"q{number}": str(number % forms.OPTIONS) for number in range(QUESTIONS)}
    with installed(notices=True, PYTHONPATH=str(source)) as stack:
        (stack.folder / "form.json").write_bytes(forms.scored(QUESTIONS))
        stack.command("shell", "--command", IMPORT_FORM)
        hospital = Hospital(stack)
        hospital.post(patients.AT_ONCE + PATIENTS)
        hospital.wait_for(hospital.results, hospital.notices)
        hospital.require_guarantees()
        links = [notice["url"] for notice in hospital.notices]

        def answered() -> list[dict]:
            results = stack.simulator.hospital.results
            return [each for each in results if each["resultCd"] == "ANSWERED"]

        patients.answer(links[: patients.AT_ONCE], ticks)  # to warm up
        started, used = time.perf_counter(), _processor_seconds(stack)
        patients.answer(links[patients.AT_ONCE :], ticks)
        eventually(lambda: len(answered()) >= len(links), "the last result", PATIENCE_SECONDS)
        seconds = time.perf_counter() - started
        if [each["score"] for each in answered()] != [sum(map(int, ticks.values()))] * len(links):
            raise RuntimeError("Not every patient's score was reported once.")
        return {"rate": PATIENTS / seconds, **_milliseconds_each(stack, used, PATIENTS)}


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
