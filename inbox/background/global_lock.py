"""A lock across all machines, for work that spans several transactions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import connection

from inbox.errors import DATABASE_AWAY

# These locks end with their connection. The seed keeps them apart from the subjects' locks.
TAKE = "SELECT pg_try_advisory_lock(hashtextextended(%s, 1))"
RELEASE = "SELECT pg_advisory_unlock(hashtextextended(%s, 1))"


@contextmanager
def try_to_hold(name: str, patience: float = 0) -> Iterator[bool]:
    """Hold the lock and give True, or give False if it is still taken after `patience` seconds."""
    deadline = time.monotonic() + patience
    is_held = _ask(TAKE, name)
    while not is_held and time.monotonic() < deadline:
        time.sleep(0.1)
        is_held = _ask(TAKE, name)
    try:
        yield is_held
    finally:
        if is_held:
            with suppress(*DATABASE_AWAY):
                _ask(RELEASE, name)


def _ask(statement: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(statement, [name])
        return bool(cursor.fetchone() == (True,))
