"""One chapter: its load under a storm, then calm until all is done, and the verdict."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

import psycopg

from testbed import usage
from testbed.round import soon
from testbed.soak import script, storm
from testbed.soak.load import PATIENCE_SECONDS, Load
from testbed.soak.verdict import Evidence, breaches
from testbed.stack import Stack
from testbed.waiting import eventually

VALID_DAYS = 15 / 24 / 60  # longer than a chapter, and short enough for the purge to get to them
LAST_SURVEY = "SELECT coalesce(max(id), 0) FROM survey_assignment"
REGISTERED = "SELECT count(*) FROM survey_assignment WHERE id > %s"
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


def run(stack: Stack, seed: str, messages: int, with_faults: bool = True) -> Chapter:
    simulator = stack.simulator
    [(before,)] = stack.sql(LAST_SURVEY)
    # A chapter has fewer than four messages for each survey, so no number is used twice.
    load = Load(stack, script.write(random.Random(seed), f"S{before}", messages, 4 * before))
    started, calm = time.monotonic(), Event()
    if not with_faults:
        calm.set()
    with ThreadPoolExecutor() as pool:
        striking = pool.submit(storm.run, stack, random.Random(f"{seed} storm"), calm)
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
        if stack.is_settled() and not stack.sql(UNCHECKED, before):
            load.answer_new_notices()
            return stack.is_settled() and not stack.sql(UNALERTED)
    return False
