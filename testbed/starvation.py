"""The drill's faults in which every program runs, yet something that intake needs is withheld."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import psycopg

from simulator.faults import Fault
from testbed import clients
from testbed.disruptions import Disruption
from testbed.round import Round, soon
from testbed.stack import Stack
from testbed.waiting import eventually

# Over the 5 s for which the sender keeps an idle connection, or the web could close one in use.
READ_SECONDS = 8
OF_EACH_STALL = 20
END_OTHERS = """
SELECT pid, pg_terminate_backend(pid) FROM pg_stat_activity
WHERE backend_type = 'client backend' AND application_name <> 'drill'
"""
STILL_THERE = "SELECT FROM pg_stat_activity WHERE pid = ANY(%s)"
ATTEMPTS_USED = "SELECT coalesce(sum(attempts), 0) FROM inbox_message"


def stalled_clients(round: Round) -> None:
    with ThreadPoolExecutor() as pool, ExitStack() as cleanup:
        stalled = [
            client
            for sent in clients.STALLS.values()
            for client in cleanup.enter_context(
                clients.connected(round.stack.url, sent, OF_EACH_STALL)
            )
        ]
        sending = pool.submit(round.sender.send, round.messages, over=READ_SECONDS)
        round.demand(soon(lambda: all(map(clients.is_dropped, stalled))), "stalls ending")
    sending.result()
    round.demand(set(round.sender.statuses) == {200}, "intake answering 200")
    round.demand(max(round.sender.seconds) < READ_SECONDS * 0.75, "intake not waiting for stalls")


def database_refusing(disruption: Disruption, round: Round) -> None:
    """Begin the disruption while the workers have messages in hand."""
    stack = round.stack
    before, during, after = round.in_thirds()
    attempts = stack.sql(ATTEMPTS_USED)
    stack.simulator.faults["lookups"] = Fault("slow", seconds=0.5)
    round.sender.send(before)
    with disruption(stack):
        until = time.monotonic() + round.seconds
        while time.monotonic() < until and not round.sender.offer(during[0]):
            time.sleep(0.1)
        stack.simulator.faults["lookups"] = Fault()
    round.ended_at = time.monotonic()
    round.demand(set(round.sender.statuses[len(before) :]) == {503}, "only 503")

    waiting = [each for each in during + after if each not in round.sender.acknowledged]
    accepted = all(soon(partial(round.sender.offer, each)) for each in waiting)
    if not (accepted and soon(stack.is_drained, seconds=120)):
        round.demand(False, "resuming by itself")
        with _connect(stack) as database:  # the rows that follow need a working install
            database.execute(END_OTHERS)
    round.demand(stack.sql(ATTEMPTS_USED) == attempts, "no attempts used")


@contextmanager
def read_only(stack: Stack) -> Iterator[None]:
    """As after a failover to a standby: the connections made meanwhile stay read-only for good."""
    with _connect(stack) as database:
        alter = f"ALTER DATABASE {database.info.dbname}"
        database.execute(f"{alter} SET default_transaction_read_only = on")
        try:
            ended = [pid for pid, _ in database.execute(END_OTHERS)]
            eventually(lambda: not database.execute(STILL_THERE, [ended]).rowcount, "their end")
            yield
        finally:
            database.execute(f"{alter} RESET default_transaction_read_only")


@contextmanager
def out_of_connections(stack: Stack) -> Iterator[None]:
    with ExitStack() as cleanup:
        held = [cleanup.enter_context(_connect(stack))]
        [(limit,)] = held[0].execute("SHOW max_connections")

        def holds_all() -> bool:
            held[0].execute(END_OTHERS)
            with suppress(psycopg.OperationalError):
                while True:
                    held.append(cleanup.enter_context(_connect(stack)))
            return len(held) == int(limit)

        eventually(holds_all, "every connection")
        yield


def _connect(stack: Stack) -> psycopg.Connection:
    return psycopg.connect(stack.setting("DATABASE_URL"), autocommit=True, application_name="drill")
