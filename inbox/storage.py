"""Whether PostgreSQL can store a message, and if not, whether its disk is full."""

import shutil
from enum import StrEnum, auto

from django.conf import settings
from django.db import Error, connection, transaction

from inbox.crypto.cipher import MissingKey
from inbox.errors import is_disk_full
from inbox.keys import keyring

# PostgreSQL stops when it cannot add a file of this size to its log of changes.
WAL_SEGMENT_BYTES = 16 * 2**20

# This stores nothing, but fails as intake would: on a standby, without the right, or on a lock.
INSERT_NOTHING = "INSERT INTO inbox_message (id) SELECT 0 WHERE false"
# With so little memory the series goes to a temporary file, on the database's own disk. A row
# would prove nothing: it fits into a page that the table has already, when the next row may not.
WRITE_A_FILE = "SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 10000)"
# Only a transaction that has written to the log of changes waits for the synchronous standby. This
# writes to the log and to no table. It does nothing on a server that has no such standby.
WRITE_TO_THE_LOG = """
SELECT pg_logical_emit_message(true, 'survey-inbox', '')
WHERE current_setting('synchronous_standby_names') <> ''
"""


class Storage(StrEnum):
    OK = auto()
    FULL = auto()
    AWAY = auto()


def state() -> Storage:
    try:
        keyring.hash_key()
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(INSERT_NOTHING)
            cursor.execute(WRITE_A_FILE)
            wait_for_standby()
    except (Error, MissingKey) as error:
        if not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()
        return Storage.FULL if is_disk_full(error) or _private_postgres_is_full() else Storage.AWAY
    return Storage.OK


def wait_for_standby() -> None:
    """Call this before saying "stored" of something that was only read, as for a repeated request.

    After a cancelled wait or a crash, PostgreSQL shows rows that no standby has. The standby gets
    the log in order, so a later commit confirms them. In a transaction, its commit does the wait.
    """
    with connection.cursor() as cursor:
        cursor.execute(WRITE_TO_THE_LOG)


def _private_postgres_is_full() -> bool:
    """A PostgreSQL that a full disk has stopped cannot say so itself."""
    private = settings.HOME.path / "postgres"
    return private.is_dir() and shutil.disk_usage(private).free < WAL_SEGMENT_BYTES
