"""What an exception means, for a message's attempt and a chore's round alike."""

from django.db import connection

from inbox.crypto.cipher import MissingKey
from inbox.errors import DATABASE_AWAY, Failure, Outage, frames_of, is_disk_full
from inbox.phrases import coded

NO_DATABASE = coded("database_away", "The database is away")
DISK_FULL = coded("disk_full", "The database's disk is full")
NO_KEY = coded("key_missing", "An encryption key is missing")
UNEXPECTED = coded("unexpected", "Unexpected {error}")


def as_failure(error: Exception) -> Failure:
    """Classify an error. The cause is never its own text, which may quote a patient's data."""
    if isinstance(error, Failure):
        return error
    if is_disk_full(error):
        return Outage(DISK_FULL())
    if isinstance(error, DATABASE_AWAY):
        return Outage(NO_DATABASE(), type(error).__name__)
    if isinstance(error, MissingKey):
        return Outage(NO_KEY(), str(error))
    return Failure(UNEXPECTED(error=type(error).__name__), frames_of(error), quoted=str(error))


def connection_is_lost() -> bool:
    """Ask the connection, since a timeout raises the same error as a lost connection."""
    return not (connection.connection and connection.is_usable())
