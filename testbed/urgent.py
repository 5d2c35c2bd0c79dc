"""The drill's faults for the seventh guarantee: staff hear of an urgent answer within 10 seconds.

They run in an install of their own, at the default timers, since short ones would hide a delay.
"""

import re
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

from simulator.faults import Fault
from simulator.patients import Page
from simulator.settings import pager_url
from testbed import phones, small_disk
from testbed.disruptions import frozen, misbehaving
from testbed.round import soon
from testbed.stack import TIMERS, Stack
from testbed.waiting import eventually

ALERT_WITHIN_SECONDS = 10
CROWD = 500
CANNOT_WALK = {"q1": "1", "q3": "0", "q4": "3", "q5": "Nothing else."}  # no blank, so one Send
UNTAKEN = re.compile(r"(\d+) answers? needs? someone")
CLOSE_ALL = "UPDATE survey_followup SET closed_at = now() WHERE closed_at IS NULL"
OPEN = "SELECT count(*) FROM survey_followup WHERE closed_at IS NULL"


def answers_in(alert: dict[str, str]) -> int:
    """How many answers an alert says that nobody has taken on."""
    found = UNTAKEN.search(alert["message"])
    return int(found[1]) if found else 0


@dataclass
class Ward:
    """One row of the drill: its patients, and what the pager has heard of them."""

    stack: Stack
    prefix: str
    first_phone: int  # no number may reach its daily limit over the rows
    sent_at: list[float] = field(default_factory=list)
    channel_back_at: float = 0  # the ten seconds cannot begin before this
    broken: list[str] = field(default_factory=list)
    filled_pages: dict[str, Page] = field(default_factory=dict)  # by link

    def demand(self, holds: bool, what: str) -> None:
        if not holds:
            self.broken.append(what)

    def admit(self, count: int) -> list[str]:
        """Register new patients, who each open their page and fill it in. Return their links."""
        before = len(self._notices())
        for n in range(before, before + count):
            self.stack.post(self.dispatch(n)).raise_for_status()
        eventually(lambda: len(self._notices()) == before + count, "their notices")
        eventually(self.stack.is_drained, "the results")
        links = [notice["url"] for notice in self._notices()[before:]]
        for link in links:
            self.filled_pages[link] = Page(self.stack.http, link).fill_in(CANNOT_WALK)
        return links

    def dispatch(self, n: int) -> dict[str, str]:
        named = dict.fromkeys(("srvyDrawupNo", "patno", "patNm"), f"{self.prefix}-{n:04}")
        return named | {"formCd": "PAIN01", "mblNo": phones.number(self.first_phone + n)}

    def answer(self, link: str) -> None:
        """Press Send until the page says what became of the answer, and then once more."""
        eventually(lambda: self.try_to_answer(link), "the patient's page")
        self.filled_pages[link].send()

    def try_to_answer(self, link: str) -> bool:
        with suppress(httpx.TransportError):
            if self.filled_pages[link].send().status_code in (303, 410):
                self.sent_at.append(time.monotonic())
                return True
        return False

    def heard_at(self) -> list[float]:
        """A time for each answer that an alert has counted."""
        simulator = self.stack.simulator
        alerts = zip(list(simulator.alerts), simulator.alert_times, strict=False)
        return [at for alert, at in alerts for _ in range(answers_in(alert))]

    def has_heard(self, words: str) -> bool:
        return any(words in alert["message"] for alert in list(self.stack.simulator.alerts))

    def wait_for_alerts(self) -> None:
        self.demand(soon(lambda: len(self.heard_at()) >= len(self.sent_at)), "an alert for each")

    def slowest(self) -> float:
        starts = (max(at, self.channel_back_at) for at in sorted(self.sent_at))
        waits = (heard - start for start, heard in zip(starts, self.heard_at(), strict=False))
        return max(waits, default=0)

    def _notices(self) -> list[dict[str, str]]:
        notices = list(self.stack.simulator.alimtalk.messages)
        return sorted(notices, key=phones.of_notice)


@contextmanager
def default_stack() -> Iterator[Stack]:
    with Stack(0, True, **dict.fromkeys(TIMERS, "")) as stack:
        stack.environ["URGENT_ALERT_URLS"] = pager_url(stack.simulator.url)
        stack.until_its_end(small_disk.mounted_if_allowed(stack.folder))
        yield stack.up().with_sample_forms(with_urgent_answers=True)


def run(stack: Stack, number: int, fault: Callable[[Ward], None]) -> Ward:
    stack.simulator.reset(speed=0)
    ward = Ward(stack, f"URGENT-{number}", first_phone=number * 2 * CROWD)
    fault(ward)
    ward.wait_for_alerts()
    ward.demand(ward.slowest() < ALERT_WITHIN_SECONDS, "an alert within 10 s")
    ward.demand(stack.sql(OPEN) == [(len(ward.sent_at),)], "one follow-up for each answer")
    ward.demand(not any(map(ward.has_heard, (ward.prefix, "0000-", "walk"))), "no patient named")
    stack.sql(CLOSE_ALL)
    return ward


def _calls(stack: Stack) -> int:
    return stack.simulator.requests["alerts"]


def blip(ward: Ward) -> None:
    """The channel fails the first answer's alert for a second. Then another patient answers."""
    first, second = ward.admit(2)
    with misbehaving(ward.stack, alerts=Fault("fail", status=503)):
        ward.answer(first)
        eventually(lambda: _calls(ward.stack), "a try at the channel")
        time.sleep(1)
    ward.answer(second)


def crowd(ward: Ward) -> None:
    links = ward.admit(CROWD)
    with misbehaving(ward.stack, alerts=Fault("slow", seconds=0.2)), ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda link: eventually(lambda: ward.try_to_answer(link)), links))
        ward.wait_for_alerts()
    seconds = max(ward.sent_at) - min(ward.sent_at)
    ward.demand(len(ward.stack.simulator.alerts) <= seconds + 2, "an alert a second at most")


def redis_frozen(ward: Ward) -> None:
    links = ward.admit(3)
    with frozen(ward.stack, "redis"):
        for link in links:
            ward.answer(link)
            ward.wait_for_alerts()
    eventually(lambda: ward.stack.http.get("/health").is_success, "the workers' return")


def channel_down(ward: Ward) -> None:
    """The channel is down until the waits between tries are longest. One answer comes too late."""
    links = ward.admit(3)
    ward.stack.post(ward.dispatch(2) | {"msgType": "CANCEL"}).raise_for_status()
    eventually(ward.stack.is_drained, "the cancel")
    with misbehaving(ward.stack, alerts=Fault("fail")):
        for link in links:
            ward.answer(link)
        eventually(lambda: _calls(ward.stack) >= 5, "five tries")
    ward.channel_back_at = time.monotonic()


def call_hangs(ward: Ward) -> None:
    """The channel never answers the first call, and is well for the others."""
    [link] = ward.admit(1)
    with misbehaving(ward.stack, alerts=Fault("hang", times=1)):
        ward.answer(link)
        ward.wait_for_alerts()


def worker_killed(ward: Ward) -> None:
    """The urgent worker is killed in the middle of an alert."""
    [link] = ward.admit(1)
    with misbehaving(ward.stack, alerts=Fault("hang")):
        ward.answer(link)
        eventually(lambda: _calls(ward.stack), "an alert in hand")
        ward.stack.signal("worker-urgent", signal.SIGKILL)


def worker_frozen(ward: Ward) -> None:
    [link] = ward.admit(1)
    with frozen(ward.stack, "worker-urgent"):
        ward.answer(link)
        ward.wait_for_alerts()
        ward.demand(soon(lambda: _health(ward, "urgent_worker") == "stalled"), "/health saying so")


def full_disk(ward: Ward) -> None:
    """PostgreSQL stops for want of disk space, and the web is killed. The log is on that disk."""
    stack, links, earlier_notes = ward.stack, ward.admit(2), _alarm_notes()
    with small_disk.filled(stack.folder, leaving=small_disk.SIZE // 20):
        ward.demand(soon(lambda: _health(ward, "disk") == "nearly full"), "a warning first")
    with small_disk.filled(stack.folder):
        ward.demand(soon(lambda: ward.has_heard("The disk is full")), "an alert that names it")
        ward.demand(len(stack.simulator.alerts) == 1, "one such alert")
        ward.demand(stack.http.get("/readyz").status_code == 503, "/readyz failing")
        small_disk.make_postgres_run_out(stack)
        stack.signal("web", signal.SIGKILL)
        ward.demand(soon(lambda: _health(ward, "disk") == "full"), "/health naming it")
        ward.demand(not ward.try_to_answer(links[0]), "no answer called stored")
        ward.demand(stack.post(ward.dispatch(9)).status_code == 503, "no message called stored")
        _kill_our_programs(stack)  # so that no process which saw the trouble sees its end
    ward.demand(stack.process.poll() is None, "the install staying up")
    for link in links:
        ward.answer(link)
    ward.admit(1)
    ward.demand(soon(lambda: ward.has_heard("Recovered: The disk is full")), "word of its end")
    ward.demand(soon(lambda: _alarm_notes() <= earlier_notes), "the alarm's note going")
    ward.demand(soon(lambda: _health(ward, "status") == "ok"), "all being well again")


def _alarm_notes() -> set[Path]:
    return set(Path("/dev/shm").glob("survey-inbox-alarm-*"))


def _kill_our_programs(stack: Stack) -> None:
    """Kill `up`'s Python children. On a full disk, its file of their ids is out of date."""
    up = psutil.Process(stack.process.pid)
    for child in up.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if child.exe() == up.exe():
                child.kill()


def _health(ward: Ward, part: str) -> object:
    with suppress(httpx.TransportError):
        return ward.stack.http.get("/health").json().get(part)
    return None


FULL_DISK = "Urgent: the disk is full"
FAULTS: dict[str, Callable[[Ward], None]] = {
    "Urgent: a blip of the channel": blip,
    f"Urgent: {CROWD} answers at once": crowd,
    "Urgent: the channel is down": channel_down,
    "Urgent: one call hangs": call_hangs,
    "Urgent: its worker is killed": worker_killed,
    "Urgent: its worker is frozen": worker_frozen,
    "Urgent: Redis frozen throughout": redis_frozen,
    FULL_DISK: full_disk,
}
