"""One at a time, across all machines, for work that spans several transactions."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import tenacity
from django.db import connection

from inbox.errors import DATABASE_AWAY

# These locks end with their connection. The seed keeps them apart from the subjects' locks.
TAKE = "SELECT pg_try_advisory_lock(hashtextextended(%s, 1))"
RELEASE = "SELECT pg_advisory_unlock(hashtextextended(%s, 1))"


@contextmanager
def turn(name: str, patience: float = 0) -> Iterator[bool]:
    """Gives False if another still has the turn after `patience` seconds."""
    has_turn = tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda taken: not taken),
        stop=tenacity.stop_after_delay(patience),
        wait=tenacity.wait_fixed(0.1),
        retry_error_callback=lambda _: False,
    )(_ask, TAKE, name)
    try:
        yield has_turn
    finally:
        if has_turn:
            with suppress(*DATABASE_AWAY):
                _ask(RELEASE, name)


def _ask(statement: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(statement, [name])
        return bool(cursor.fetchone() == (True,))
