"""Fails the primary again and again under load, and judges the outcome from outside."""

import signal
import statistics
import time
from collections.abc import Callable
from itertools import cycle, islice
from typing import NamedTuple

import psutil

from testbed.failover import cluster
from testbed.failover.cluster import Cluster, Machine, send_signal
from testbed.failover.load import Load
from testbed.round import soon
from testbed.stack import TIMERS, Stack
from testbed.waiting import eventually

BACK_WITHIN_SECONDS = 30
STEADY_MESSAGES = 60  # accepted before each fault, and again before the fault is mended
# The product's default timers, since shorter ones would flatter the time to recover.
SETTINGS = dict.fromkeys(TIMERS, "") | {"NOTICE_MIN_INTERVAL_MINUTES": "0", "LOG_LEVEL": "WARNING"}


class Fault(NamedTuple):
    name: str
    victims: Callable[[Machine], list[psutil.Process]]
    signal: signal.Signals


FAULTS = (
    Fault("machine killed", Machine.all_processes, signal.SIGKILL),
    Fault("machine frozen", Machine.all_processes, signal.SIGSTOP),
    Fault("PostgreSQL killed", Machine.postgres_processes, signal.SIGKILL),
    Fault("PostgreSQL frozen", Machine.postgres_processes, signal.SIGSTOP),
)


def run(failovers: int) -> bool:
    """Return whether all held."""
    with (
        cluster.running() as database,
        Stack(0.05, True, DATABASE_URL=database.url, **SETTINGS) as stack,
    ):
        stack.up().with_sample_forms()
        programs, load = stack.programs(), Load(stack)
        with load.running():
            faults = islice(cycle(FAULTS), failovers)
            seconds = [_fail_over(database, load, fault) for fault in faults]
        # A message whose claim was cut off waits for its lease to end.
        is_settled = soon(stack.is_settled, seconds=600)
        verdict = load.judge()
        restarted = [name for name, pid in stack.programs().items() if pid != programs[name]]
        backup = stack.command("backup", str(stack.folder / "inbox.dump"), check=False)

    print(
        f"{failovers} failovers. Intake was back after {statistics.median(seconds):.1f} s at the "
        f"median, and {max(seconds):.1f} s at worst.\n"
        f"{verdict.accepted:,} messages, {len(load.answered):,} answers and "
        f"{len(stack.simulator.alimtalk.messages):,} notices: {verdict.lost} lost, "
        f"{verdict.doubled} doubled, {verdict.reordered} reordered, {verdict.dead} DEAD."
    )
    demands = {
        f"intake back within {BACK_WITHIN_SECONDS} s": max(seconds) <= BACK_WITHIN_SECONDS,
        "none lost, doubled, reordered or DEAD": verdict.is_clean and not verdict.dead,
        "nothing left open": is_settled,
        f"no restart of {', '.join(restarted)}": not restarted,
        f"a backup ({backup.stderr.strip()})": backup.returncode == 0,
    }
    broken = [what for what, holds in demands.items() if not holds]
    print(f"FAILED: {'; '.join(broken)}" if broken else "All held.")
    return not broken


def _fail_over(database: Cluster, load: Load, fault: Fault) -> float:
    """Strike the primary, and mend it once intake is back. Return how long intake was away."""
    primary = database.wait_until_whole()
    _wait_for_steady_intake(load, since=time.monotonic())
    victims = fault.victims(primary)
    struck_at = time.monotonic()
    send_signal(victims, fault.signal)
    try:
        back_at = _wait_for_steady_intake(load, since=time.monotonic())
    finally:
        send_signal(victims, signal.SIGCONT)  # a thawed primary still takes itself for the primary
    primary.start()
    successor = database.wait_until_whole()
    seconds = back_at - struck_at
    print(f"{fault.name:<18} {primary.name} to {successor.name}  {seconds:4.1f} s", flush=True)
    return seconds


def _wait_for_steady_intake(load: Load, since: float) -> float:
    """Return the time of the first acknowledgement."""
    eventually(lambda: len(load.times_accepted(since)) >= STEADY_MESSAGES, "intake")
    return load.times_accepted(since)[0]
