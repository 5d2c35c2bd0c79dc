"""The hospital's sender in a drill: one message at a time, each repeated until it is accepted."""

import itertools
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import httpx

from testbed import phones
from testbed.stack import INTAKE, Stack
from testbed.waiting import eventually

SEQUENCES = (("SEND",), ("SEND", "CANCEL", "SEND"), ("SEND", "SEND", "SUBMIT"))


def stream(prefix: str, count: int, first: int = 0) -> list[dict[str, str]]:
    """Make several messages for each subject, one close behind another, over three survey codes.

    Each subject has a patient of its own. The patients are numbered from `first`.
    """
    messages = (
        {
            "srvyDrawupNo": f"{prefix}-{subject}",
            "patno": f"{first + subject:08}",
            "formCd": "PAIN01",
            "srvyNo": f"{prefix}-SV{subject // 3 % 3}",
            "msgType": kind,
            "patNm": f"Patient {prefix}-{subject}",
            "mblNo": phones.number(first + subject),
            "msgId": f"{prefix}-{subject}-{step}",
        }
        for subject in itertools.count()
        for step, kind in enumerate(SEQUENCES[subject % 3])
    )
    return list(itertools.islice(messages, count))


@dataclass
class Sender:
    stack: Stack
    acknowledged: list[dict[str, str]] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)  # of each post; 0 if it got no answer
    seconds: list[float] = field(default_factory=list)  # that each post took

    def send(self, messages: list[dict[str, str]], over: float = 0, url: str = "") -> None:
        started = time.monotonic()
        for position, message in enumerate(messages):
            time.sleep(max(0, started + over * position / len(messages) - time.monotonic()))
            eventually(partial(self.offer, message, url), "intake to accept", seconds=120)

    def offer(self, message: dict[str, Any], url: str = "") -> bool:
        started, status = time.monotonic(), 0
        with suppress(httpx.TransportError):
            headers = {"Idempotency-Key": message["msgId"]}
            status = self.stack.http.post(url + INTAKE, json=message, headers=headers).status_code
        self.statuses.append(status)
        self.seconds.append(time.monotonic() - started)
        if status == 200:
            self.acknowledged.append(message)
        return status == 200
