"""Several messages in one worker's hands, so that it need not idle while a service answers.

Each is a strand, and only one strand runs at a time, on the main thread. A strand gives way only
in `aside`, while a thread does its waiting. So they share one database connection, and need no
locks. Celery's time limit ends the process, with all its strands and threads.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import NamedTuple, TypeVar

from django.db import connection
from greenlet import getcurrent, greenlet

Answer = TypeVar("Answer")
Job = Callable[[], object]

LOOK_AGAIN_SECONDS = 0.25
MOST_THREADS = 1000  # they are started as needed, and at most one for each strand


class _Loop(NamedTuple):
    scheduler: greenlet
    answered: SimpleQueue[greenlet]
    open_transactions: int


_current_loop: ContextVar[_Loop | None] = ContextVar("loop", default=None)


def run(next_job: Callable[[], Job | None], at_once: int) -> None:
    """Run jobs until none is in hand or to be had. After an error, those in hand are finished."""
    loop = _Loop(getcurrent(), SimpleQueue(), len(connection.atomic_blocks))
    errors: list[Exception] = []
    in_hand: set[greenlet] = set()

    def guarded(step: Callable[[], Answer]) -> Answer | None:
        _current_loop.set(loop if at_once > 1 and getcurrent() in in_hand else None)
        try:
            return step()
        except Exception as error:
            errors.append(error)
            return None

    while True:
        # An answer goes first, since its message's lease is running.
        has_room = len(in_hand) < at_once and not errors and loop.answered.empty()
        if has_room and (job := guarded(next_job)):
            in_hand.add(strand := greenlet(partial(guarded, job)))
        elif not in_hand:
            break
        else:
            try:
                strand = loop.answered.get(timeout=LOOK_AGAIN_SECONDS)
            except Empty:
                continue
        strand.switch()
        if strand.dead:
            in_hand.remove(strand)
    if errors:
        raise errors[0]


def aside(blocking: Callable[[], Answer]) -> Answer:
    """Let other strands run meanwhile. `blocking` must not touch the database."""
    loop, strand = _current_loop.get(), getcurrent()
    if loop is None or len(connection.atomic_blocks) > loop.open_transactions:
        return blocking()  # the others would find themselves inside this one's transaction
    outcome: Future[Answer] = _threads(os.getpid()).submit(blocking)
    outcome.add_done_callback(lambda _: loop.answered.put(strand))
    loop.scheduler.switch()
    return outcome.result()


@contextmanager
def uninterrupted() -> Iterator[None]:
    outer = _current_loop.set(None)
    try:
        yield
    finally:
        _current_loop.reset(outer)


@cache
def _threads(pid: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="aside")
