"""Forcing one side of a race to win, on database connections of their own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connection, transaction

from testbed.waiting import DEADLINE_SECONDS, eventually


def on_another_connection(action):
    """Start `action` in a thread, and return its future."""
    is_rolled_back = any(block._from_testcase for block in connection.atomic_blocks)
    assert not is_rolled_back, "Without django_db(transaction=True), its commits outlive the test."

    def run():
        try:
            return action()
        finally:
            connection.close()

    return ThreadPoolExecutor(1).submit(run)


@contextmanager
def uncommitted(action):
    """Run `action` on another connection, whose transaction stays open during the block."""
    acted, may_commit = threading.Event(), threading.Event()
    results = []

    def hold():
        with transaction.atomic():
            results.append(action())
            acted.set()
            may_commit.wait(DEADLINE_SECONDS)  # the block may itself be waiting for our locks

    holder = on_another_connection(hold)
    eventually(lambda: acted.is_set() or holder.done())
    try:
        yield results[0]
    finally:
        may_commit.set()
        holder.result()


def wait_until_blocked():
    def someone_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT FROM pg_locks WHERE NOT granted")
            return cursor.rowcount

    eventually(someone_waits, "a connection to wait for a lock")


def race(first, second):
    """What `second` returns, after it has waited for a lock that `first` held."""
    with uncommitted(first):
        later = on_another_connection(second)
        wait_until_blocked()
    return later.result()
