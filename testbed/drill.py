"""Injects each fault into a throwaway stack, and judges the outcome from outside."""

import argparse
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from config.environment import Environment
from standalone.ports import free_port
from testbed import faults, plans, rabbitmq, releases, upgrade, urgent, wire
from testbed.failover import drill as failover
from testbed.judge import Verdict, judge
from testbed.round import Round, soon
from testbed.sender import Sender, stream
from testbed.soak import running
from testbed.stack import Stack

HEADINGS = ("fault", "accepted", "lost", "doubled", "reordered", "DEAD", "s to recover", "verdict")
URGENT_HEADINGS = ("fault, at the default timers", "answers", "alerts", "slowest, s", "verdict")
CALLS = ("LOOKUP_CALLS", "RESULT_CALLS")
RABBITMQ = "RabbitMQ, two beats, two nodes"


@contextmanager
def drill_stack(**settings: str) -> Iterator[Stack]:
    settings |= {
        "HOSPITAL_CLIENT": "testbed.lethal_client.LethalClient",
        # The defaults, which a client of one's own gets only if they are set.
        **{name: str(Environment.model_fields[name].default) for name in CALLS},
        "HOSPITAL_PROFILE": wire.PROFILE,
        "MLLP_PORT": str(free_port()),
    }
    with Stack(0.05, True, **faults.SHORT_LIMITS, **settings) as stack:
        yield stack.up().with_sample_forms()


def run(stack: Stack, name: str, fault: Callable[[Round], None], short: bool) -> bool:
    registered_before = _count_registered(stack)
    messages = stream(f"D{registered_before}", 63 if short else 273, first=registered_before)
    round, recovery = _play(stack, fault, messages, short)
    verdict = judge(
        round.sender.acknowledged,
        stack.simulator.hospital.deliveries,
        _count_registered(stack) - registered_before,
        stack.simulator.alimtalk.messages,
    )
    return _report(name, round, verdict, recovery)


def run_with_plans(stack: Stack, name: str, fault: Callable[[Round], None], short: bool) -> bool:
    plans.load(stack)
    first, count = _count_registered(stack), 24 if short else 90
    surveys = {each["srvyDrawupNo"]: each for each in stream(f"P{first}", 3 * count, first)}
    now, lasts = datetime.now(UTC), timedelta(seconds=_seconds_of_a_fault(short))
    messages = [
        message
        for place, (survey, story) in enumerate(zip(surveys.values(), cycle(plans.STORIES)))
        if place < count
        for message in plans.write(survey, story, now + lasts * (1 + place / count))
    ]
    round, recovery = _play(stack, fault, messages, short)
    round.demand(soon(lambda: not stack.sql(plans.BEHIND)), "the plans keeping up")
    soon(stack.is_settled)
    sent, simulator = round.sender.acknowledged, stack.simulator
    statuses = plans.read_statuses(stack, sent)
    found = plans.breaches(
        sent, statuses, simulator.hospital.deliveries, simulator.alimtalk.messages
    )
    dead = sum(status["deadMessages"] for status in statuses.values())
    verdict = Verdict(len(sent), found["lost"], found["doubled"], found["reordered"], dead)
    return _report(name, round, verdict, recovery)


def _seconds_of_a_fault(short: bool) -> float:
    return faults.RETRY_SCHEDULE * (1 if short else 3)


def _play(
    stack: Stack, fault: Callable[[Round], None], messages: list[dict[str, str]], short: bool
) -> tuple[Round, float]:
    """Send the messages through the fault. Return the round, and the seconds of its recovery."""
    stack.simulator.reset(speed=0.05)
    stack.simulator.alimtalk.listing_seconds = 0.5
    round = Round(stack, Sender(stack), messages, _seconds_of_a_fault(short))
    fault(round)
    ended_at = round.ended_at or time.monotonic()
    soon(stack.is_settled, seconds=120)
    return round, time.monotonic() - ended_at


def _report(name: str, round: Round, verdict: Verdict, recovery: float) -> bool:
    round.demand(round.stack.is_drained(), "nothing left open")
    round.demand(verdict.is_clean, "none lost, doubled or reordered")
    round.demand(verdict.dead == round.expected_dead, f"{round.expected_dead} DEAD")
    _print_row(name, *vars(verdict).values(), f"{recovery:.1f}", _outcome(round.broken))
    return not round.broken


def _count_registered(stack: Stack) -> int:
    return int(stack.sql("SELECT count(*) FROM survey_assignment")[0][0])


def run_urgent(names: list[str]) -> list[bool]:
    print()
    _print_heading(URGENT_HEADINGS)
    held = []
    with urgent.default_stack() as stack:
        for number, name in enumerate(names):
            if name == urgent.FULL_DISK and not stack.folder.is_mount():
                print("A full disk was not tried: mounting a small one takes root.")
                continue
            ward = urgent.run(stack, number, urgent.FAULTS[name])
            figures = len(ward.sent_at), len(stack.simulator.alerts), f"{ward.slowest():.1f}"
            _print_row(name, *figures, _outcome(ward.broken), headings=URGENT_HEADINGS)
            held.append(not ward.broken)
    return held


def _outcome(broken: list[str]) -> str:
    return f"FAILED: {'; '.join(broken)}" if broken else "held"


def _print_heading(headings: Sequence[str]) -> None:
    _print_row(*headings, headings=headings)
    _print_row(*("---" for _ in headings), headings=headings)


def _print_row(name: str, *cells: object, headings: Sequence[str] = HEADINGS) -> None:
    padded = (f"{cell:>{len(heading)}}" for cell, heading in zip(cells, headings[1:], strict=True))
    print(f"| {name:<31} | {' | '.join(padded)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bin/drill", description=__doc__)
    parser.add_argument("--short", action="store_true", help="fewer faults and messages, as in CI")
    parser.add_argument("--only", default="", metavar="WORD", help="the faults with this word")
    long = parser.add_argument_group("long runs, which are no part of CI")
    instead = long.add_mutually_exclusive_group()
    instead.add_argument("--soak", action="store_true", help="faults that overlap; it can resume")
    instead.add_argument("--sabotage", action="store_true", help="see the soak's judge fail")
    instead.add_argument("--upgrade", action="store_true", help="from a release that is in use")
    instead.add_argument("--failover", action="store_true", help="of PostgreSQL, under Patroni")
    long.add_argument("--release", default=releases.LAST, metavar="COMMIT", help="to upgrade from")
    long.add_argument("--failovers", type=int, default=20, help="how often the primary fails")
    long.add_argument("--messages", type=int, default=1_000_000, help="to send, or to upgrade")
    long.add_argument("--minutes", type=float, default=math.inf, help="then no chapter begins")
    long.add_argument("--seed", type=int, default=1)
    long.add_argument("--folder", type=Path, default=Path(".soak"), help="of the soak's install")
    options = parser.parse_args()
    if options.soak:
        sys.exit(not running.soak(options.folder, options.seed, options.messages, options.minutes))
    if options.sabotage:
        sys.exit(not running.sabotaged())
    if options.upgrade:
        sys.exit(not upgrade.under_load(options.release, options.messages))
    if options.failover:
        sys.exit(not failover.run(options.failovers))

    word = options.only.lower()
    chosen = [
        (runner, name, fault)
        for runner, listed in ((run, faults.FAULTS), (run_with_plans, faults.PLAN_FAULTS))
        for name, fault, in_short_form in listed
        if word in name.lower() and (in_short_form or not options.short)
    ]
    with_rabbitmq = word in RABBITMQ.lower() and not options.short
    urgent_faults = [name for name in urgent.FAULTS if word in name.lower()]
    if not (chosen or with_rabbitmq or urgent_faults):
        parser.error(f"no fault has the word {word}")

    if chosen or with_rabbitmq:
        _print_heading(HEADINGS)
    held = []
    if chosen:
        with drill_stack() as stack:
            held += [runner(stack, name, fault, options.short) for runner, name, fault in chosen]
    if with_rabbitmq and rabbitmq.SERVER.exists():
        with rabbitmq.running() as url, drill_stack(CELERY_BROKER_URL=url) as stack:
            held.append(run(stack, RABBITMQ, faults.second_node, short=False))
    elif with_rabbitmq:
        print("RabbitMQ was not tried: Debian's rabbitmq-server is not installed.")
    if urgent_faults:
        held += run_urgent(urgent_faults)
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
