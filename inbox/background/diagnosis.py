"""What an exception means, for a message's attempt and a chore's round alike."""

from django.db import connection

from inbox.crypto.cipher import MissingKey
from inbox.errors import DATABASE_AWAY, Failure, Outage, frames_of


def as_failure(error: Exception) -> Failure:
    """Its cause is never the exception's own text, which may quote a patient's data."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, DATABASE_AWAY):
        return Outage("The database is away", type(error).__name__)
    if isinstance(error, MissingKey):
        return Outage("An encryption key is missing", str(error))
    return Failure(f"Unexpected {type(error).__name__}", frames_of(error), quoted=str(error))


def connection_is_lost() -> bool:
    """A statement that timed out raises the same error as a lost connection does."""
    return not (connection.connection and connection.is_usable())
