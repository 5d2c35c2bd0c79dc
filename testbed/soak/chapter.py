"""One chapter: its load under a storm, then calm until all is done, and the verdict."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from threading import Event

import psycopg

from testbed import insisting, phones, plans, usage, wire
from testbed.insisting import PATIENCE_SECONDS, insist
from testbed.round import soon
from testbed.soak import script, storm
from testbed.soak.script import Script
from testbed.soak.verdict import Evidence, breaches
from testbed.stack import INTAKE, Stack
from testbed.urgent import CANNOT_WALK
from testbed.waiting import eventually
from testbed.wire import Message

MOST_UNREPORTED = 1000  # so that the faults find work at every stage, and not one long backlog
FEELS_WELL = {"q1": "1", "q3": "0", "q4": "0"}
VALID_DAYS = 15 / 24 / 60  # longer than a chapter, and short enough for the purge to get to them
LAST_SURVEY = "SELECT coalesce(max(id), 0) FROM survey_assignment"
REGISTERED = "SELECT count(*) FROM survey_assignment WHERE id > %s AND enrolment_id IS NULL"
UNCHECKED = "SELECT 1 FROM survey_notice WHERE assignment_id > %s AND follow_at IS NOT NULL LIMIT 1"
CLOSE_FOLLOW_UPS = """
UPDATE survey_followup SET taken_at = now(), closed_at = now()
WHERE closed_at IS NULL RETURNING alerted_at IS NOT NULL
"""
UNALERTED = "SELECT 1 FROM survey_followup WHERE closed_at IS NULL AND alerted_at IS NULL"
DISMISS = """
UPDATE inbox_message SET dismissed_at = now() WHERE status = 'DEAD' AND dismissed_at IS NULL
RETURNING id
"""
LEDGER = """
SELECT (SELECT count(*) FROM inbox_message), sum(pg_total_relation_size(name)) / 1e6
FROM unnest('{inbox_message, inbox_attempt, inbox_tally}'::regclass[]) AS name
"""


@dataclass(frozen=True)
class Chapter:
    messages: int
    answers: int
    urgent: int
    faults: int
    overlapping: int
    seconds: int
    memory_mb: int
    ledger_rows: int
    ledger_mb: int
    breaches: dict[str, int]


@dataclass
class Load:
    """The hospital and its patients, playing a script. Each tries until it gets its answer."""

    stack: Stack
    script: Script
    stopped: Event = field(default_factory=Event)
    acknowledged: list[tuple[float, list[Message]]] = field(default_factory=list)
    accepted: int = 0  # messages
    answered: dict[str, bool] = field(default_factory=dict)  # by survey: whether it was urgent
    _notices_seen: int = 0

    def send(self) -> None:
        results, sent = self.stack.simulator.hospital.deliveries, 0

        def may_send_more() -> bool:
            return sent - len(results) < MOST_UNREPORTED

        for request in self.script.requests:
            soon(may_send_more)
            insist(partial(self._offer, request), "intake to accept", self.stopped)
            self.acknowledged.append((time.monotonic(), request))
            self.accepted += len(request)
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
                answers = CANNOT_WALK if is_urgent else FEELS_WELL
                insisting.answer(self.stack.http, notice["url"], answers, self.stopped)
                self.answered[survey] = is_urgent

    def _offer(self, request: list[Message]) -> bool:
        post, key = self.stack.http.post, request[0]["msgId"]
        if len(request) > 1:
            return post(wire.BATCHES, json={"id": key, "list": request}).status_code == 200
        return post(INTAKE, json=request[0], headers={"Idempotency-Key": key}).status_code == 200


def run(stack: Stack, seed: str, messages: int, with_faults: bool = True) -> Chapter:
    simulator = stack.simulator
    [(before,)] = stack.sql(LAST_SURVEY)
    # A chapter has fewer than four messages for each survey, so no number is used twice.
    written = script.write(
        random.Random(seed), f"S{before}", messages, datetime.now(UTC), 4 * before
    )
    load = Load(stack, written)
    started, calm = time.monotonic(), Event()
    with ThreadPoolExecutor() as pool:
        chance = random.Random(f"{seed} storm")
        striking = (
            pool.submit(storm.run, stack, chance, calm, lambda: load.accepted)
            if with_faults
            else pool.submit(storm.Counts)
        )
        answering = pool.submit(load.answer_until, lambda: calm.is_set() and striking.done())
        try:
            load.send()
        except BaseException:
            load.stopped.set()
            raise
        finally:
            calm.set()
    struck = striking.result()
    answering.result()
    is_settled = soon(lambda: _is_done(stack, load, before), PATIENCE_SECONDS)

    sent = (message for request in load.script.requests for message in request)
    on_plans = [message for message in sent if message.get("formCd") == plans.CODE]
    seen = Evidence(
        load.acknowledged,
        load.answered,
        simulator.hospital.deliveries,
        simulator.alimtalk.messages,
        simulator.alerts,
        lives=load.script.lives,
        registered=stack.sql(REGISTERED, before)[0][0],
        follow_ups=[was_alerted for (was_alerted,) in stack.sql(CLOSE_FOLLOW_UPS)],
        dead_rows=len(stack.sql(DISMISS)),
        plans=plans.read_statuses(stack, on_plans),
    )
    _reset_simulator(stack)
    [(ledger_rows, ledger_mb)] = stack.sql(LEDGER)
    return Chapter(
        messages,
        answers=len(load.answered),
        urgent=sum(load.answered.values()),
        faults=struck.faults,
        overlapping=struck.overlapping,
        seconds=round(time.monotonic() - started),
        memory_mb=usage.megabytes(stack.process.pid),
        ledger_rows=ledger_rows,
        ledger_mb=round(ledger_mb),
        breaches=breaches(seen) | {"unfinished": 0 if is_settled else 1},
    )


def clear_leftovers(stack: Stack) -> None:
    """Clear away what a chapter that was cut short has left. That chapter does not count."""
    eventually(stack.is_settled, "an unfinished chapter's work", PATIENCE_SECONDS)
    stack.sql(CLOSE_FOLLOW_UPS)
    stack.sql(DISMISS)
    _reset_simulator(stack)


def _reset_simulator(stack: Stack) -> None:
    """Forget all that has arrived, so that anything late counts as doubled in the next chapter."""
    stack.simulator.reset(speed=0.05)
    stack.simulator.alimtalk.listing_seconds = 0.5
    terms = {"grpCd": "ONC", "validDays": VALID_DAYS}
    stack.simulator.hospital.surveys |= dict.fromkeys(script.SURVEY_CODES, terms)


def _is_done(stack: Stack, load: Load, before: int) -> bool:
    load.answer_new_notices()
    time.sleep(0.25)  # each look costs a connection
    with suppress(psycopg.OperationalError):
        if stack.is_settled() and not (stack.sql(UNCHECKED, before) or stack.sql(plans.BEHIND)):
            load.answer_new_notices()
            return stack.is_settled() and not stack.sql(UNALERTED)
    return False
