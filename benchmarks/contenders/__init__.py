"""Each contender is a module with `enqueue(message)` and `work(processes, **tuning)`."""

import multiprocessing
from collections.abc import Callable

from django.db import connections

from benchmarks.models import Effect

Json = dict[str, str]


def four_inserts(message: Json) -> None:
    """The handler that all of them get. Each runs it inside one transaction."""
    for part in range(4):
        Effect.objects.create(subject=message["srvyDrawupNo"], sequence=message["msgId"], part=part)


def in_processes(count: int, work: Callable[[int], object]) -> None:
    connections.close_all()
    children = [
        multiprocessing.get_context("fork").Process(target=work, args=[n]) for n in range(count)
    ]
    for child in children:
        child.start()
    for child in children:
        child.join()
