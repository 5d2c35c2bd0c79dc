"""Several messages in one worker's hands, so that it need not idle while a service answers.

Each job runs in a greenlet, called a strand, and only one strand runs at a time, on the main
thread. A strand gives way only in `wait_in_thread`. So the strands share one database connection,
and need no locks. Celery's time limit ends the process, with all of them.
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
    """Run jobs until there are no more. After an error, finish the jobs in hand and raise it."""
    loop = _Loop(getcurrent(), SimpleQueue(), len(connection.atomic_blocks))
    errors: list[Exception] = []
    strands: set[greenlet] = set()

    def keep_error(step: Callable[[], Answer]) -> Answer | None:
        try:
            return step()
        except Exception as error:
            errors.append(error)
            return None

    def run_strand(job: Job) -> None:
        if at_once > 1:
            _current_loop.set(loop)  # each strand has context variables of its own
        keep_error(job)

    while True:
        # An answer goes before a new job, since its message's lease is running.
        may_start = len(strands) < at_once and not errors and loop.answered.empty()
        job = keep_error(next_job) if may_start else None
        if job:
            strand = greenlet(partial(run_strand, job))
            strands.add(strand)
        elif not strands:
            break
        else:
            try:
                strand = loop.answered.get(timeout=LOOK_AGAIN_SECONDS)
            except Empty:
                continue
        strand.switch()
        if strand.dead:
            strands.remove(strand)
    if errors:
        raise errors[0]


def wait_in_thread(blocking: Callable[[], Answer]) -> Answer:
    """Call `blocking` in a thread, while other strands run. It must not touch the database."""
    loop, strand = _current_loop.get(), getcurrent()
    if loop is None or len(connection.atomic_blocks) > loop.open_transactions:
        return blocking()  # other strands would run inside this strand's transaction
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
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="wait")
