"""The hospital and its patients, who go on through every failover until they are stopped."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from threading import Event

from testbed import insisting, phones
from testbed.judge import Verdict, judge
from testbed.sender import Sender, stream
from testbed.stack import Stack

SENDERS = 4
PAUSE_SECONDS = 0.2  # after each of a sender's messages
MESSAGES_AT_A_TIME = 7  # one survey of each of the sender's sequences; the first has one SEND
ANSWERS = {"q1": "1", "q3": "0", "q4": "0", "q5": "Nothing else."}


class Load:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.senders = [Sender(stack) for _ in range(SENDERS)]
        self.answered: list[str] = []  # the surveys whose page took the patient's Send
        self._will_answer: dict[str, str] = {}  # their surveys, by mobile number
        self._first_patients = count(step=3)
        self._accepted: list[tuple[float, float]] = []  # when each post began, and when it ended
        self._stopped = Event()  # each client finishes what it has begun
        self._aborted = Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(SENDERS + 1) as pool:
            jobs = [pool.submit(self._send, sender) for sender in self.senders]
            jobs.append(pool.submit(self._answer_notices))
            try:
                yield
            except BaseException:
                self._aborted.set()
                raise
            finally:
                self._stopped.set()
        for job in jobs:
            job.result()

    def times_accepted(self, since: float) -> list[float]:
        """When each post that began after this moment was acknowledged, earliest first."""
        return sorted(ended for began, ended in list(self._accepted) if began > since)

    def judge(self) -> Verdict:
        simulator = self.stack.simulator
        deliveries = simulator.hospital.deliveries
        of_messages = judge(
            [message for sender in self.senders for message in sender.acknowledged],
            [each for each in deliveries if each["resultCd"] != "ANSWERED"],
            self.stack.sql("SELECT count(*) FROM survey_assignment")[0][0],
            simulator.alimtalk.messages,
        )
        of_answers = {x["resultId"]: x for x in deliveries if x["resultCd"] == "ANSWERED"}
        reported = Counter(each["srvyDrawupNo"] for each in of_answers.values())
        given = Counter(self.answered)
        return Verdict(
            accepted=of_messages.accepted,
            lost=of_messages.lost + (given - reported).total(),
            doubled=of_messages.doubled + (reported - given).total(),
            reordered=of_messages.reordered,
            dead=max(of_messages.dead, self.stack.rows("DEAD")),
        )

    def _send(self, sender: Sender) -> None:
        while not self._stopped.is_set():
            first = next(self._first_patients)
            messages = stream(f"F{first}", MESSAGES_AT_A_TIME, first)
            messages = [message | {"srvyNo": "FAILOVER"} for message in messages]
            if first % 2:
                self._will_answer[phones.of_message(messages[0])] = messages[0]["srvyDrawupNo"]
            for message in messages:
                offer = partial(self._offer, sender, message)
                insisting.insist(offer, "intake to accept", self._aborted)
                self._stopped.wait(PAUSE_SECONDS)

    def _offer(self, sender: Sender, message: dict[str, str]) -> bool:
        began = time.monotonic()
        is_accepted = sender.offer(message)
        if is_accepted:
            self._accepted.append((began, time.monotonic()))
        else:
            self._stopped.wait(PAUSE_SECONDS)
        return is_accepted

    def _answer_notices(self) -> None:
        seen = 0
        while not self._stopped.wait(PAUSE_SECONDS):
            for notice in self.stack.simulator.alimtalk.messages[seen:]:
                if self._stopped.is_set():
                    return
                seen += 1
                if survey := self._will_answer.pop(phones.of_notice(notice), None):
                    insisting.answer(self.stack.http, notice["url"], ANSWERS, self._aborted)
                    self.answered.append(survey)
