"""The hospital and its patients, playing a script. Each tries until it gets its answer."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event

import httpx

from simulator.patients import send_answers
from testbed import phones, wire
from testbed.round import soon
from testbed.soak.script import Script
from testbed.stack import INTAKE, Stack
from testbed.urgent import CANNOT_WALK
from testbed.waiting import eventually
from testbed.wire import Message

MOST_UNREPORTED = 1000  # so that the faults find work at every stage, and not one long backlog
PATIENCE_SECONDS = 300
FEELS_WELL = {"q1": "1", "q3": "0", "q4": "0"}


@dataclass
class Load:
    stack: Stack
    script: Script
    stopped: Event = field(default_factory=Event)
    acknowledged: list[tuple[float, list[Message]]] = field(default_factory=list)
    answered: dict[str, bool] = field(default_factory=dict)  # by survey: whether it was urgent
    _notices_seen: int = 0

    def send(self) -> None:
        results, sent = self.stack.simulator.hospital.deliveries, 0

        def may_send_more() -> bool:
            return sent - len(results) < MOST_UNREPORTED

        for request in self.script.requests:
            soon(may_send_more)
            self._insist(partial(self._offer, request), "intake to accept")
            self.acknowledged.append((time.monotonic(), request))
            sent += sum("srvyDrawupNo" in each for each in request)  # only these get results

    def answer_until(self, is_over: Callable[[], bool]) -> None:
        while not is_over():
            self.answer_new_notices()
            time.sleep(0.1)

    def answer_new_notices(self) -> None:
        for notice in self.stack.simulator.alimtalk.messages[self._notices_seen :]:
            self._notices_seen += 1
            if answer := self.script.answers.get(phones.of_notice(notice)):
                survey, is_urgent = answer
                self._insist(partial(self._answer, notice["url"], is_urgent), "the patient's page")
                self.answered[survey] = is_urgent

    def _offer(self, request: list[Message]) -> bool:
        post, key = self.stack.http.post, request[0]["msgId"]
        if len(request) > 1:
            return post(wire.BATCHES, json={"id": key, "list": request}).status_code == 200
        return post(INTAKE, json=request[0], headers={"Idempotency-Key": key}).status_code == 200

    def _answer(self, link: str, is_urgent: bool) -> bool:
        page = send_answers(self.stack.http, link, CANNOT_WALK if is_urgent else FEELS_WELL)
        return page.status_code in (303, 410)

    def _insist(self, attempt: Callable[[], bool], what: str) -> None:
        def succeeds() -> bool:
            if self.stopped.is_set():
                raise InterruptedError
            with suppress(httpx.TransportError):
                return attempt()
            return False

        eventually(succeeds, what, PATIENCE_SECONDS)
