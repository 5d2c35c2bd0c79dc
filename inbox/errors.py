"""The ways an attempt can end without completing. The kind decides what the ledger does next."""

import traceback
from pathlib import Path

from django.db import InterfaceError, OperationalError
from psycopg.errors import DiskFull

from inbox.phrases import escaped, phrase

TEXT_LIMIT = 2000
DATABASE_AWAY = (OperationalError, InterfaceError)


class Failure(Exception):
    """Uses up one of the message's attempts. The sender hears only a fixed text.

    `cause` is what failures are grouped by. It is logged and alerted, so it names no patient.
    `detail` is for operators, and names no patient either. `quoted` is text that we did not write
    and that might, so it is treated as personal data. `remedy` says where the cause is mended.
    Operators read a cause or a detail in their own language if it is a phrase.
    """

    reason: str = phrase("A system error kept the message from being processed.")

    def __init__(self, cause: str, detail: str = "", *, quoted: str = "", remedy: str = "") -> None:
        self.cause = storable(cause, 500)
        self.detail = storable(detail)
        self.quoted = storable(quoted)
        self.remedy = storable(remedy, 500)
        super().__init__(f"{self.cause}: {self.detail}" if detail else self.cause)


class BusinessError(Failure):
    """Is retried, since someone may add what is missing. The sender hears the reason."""

    def __init__(self, cause: str, reason: str = "", *, remedy: str = "") -> None:
        super().__init__(cause, remedy=remedy)
        self.reason = storable(reason or cause)


class Final(Failure):
    """Another attempt could not go better. The message is DEAD at once."""


class Outage(Failure):
    """Something we depend on is away. The message waits, and uses up no attempt."""

    reason = phrase("A service that the message depends on is unavailable.")

    def __init__(self, cause: str, detail: str = "", *, retry_after: float = 0) -> None:
        super().__init__(cause, detail)
        self.retry_after = retry_after


class BreakerOpen(Outage):
    """An outage known without calling. The message is parked until the service is back."""

    def __init__(self, cause: str, service: str, target: str) -> None:
        super().__init__(cause, phrase("Its circuit breaker is open, so no call was made."))
        self.service = service
        self.target = target


class Postponed(Failure):
    """Nothing is wrong, but it is not yet time."""

    def __init__(self, cause: str, seconds: float) -> None:
        super().__init__(cause)
        self.seconds = seconds


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error.__cause__, DiskFull)  # Django wraps the driver's error


def storable(text: str, limit: int = TEXT_LIMIT) -> str:
    """Cut `text`, and escape what PostgreSQL cannot hold. A phrase that fits stays a phrase."""
    safe = escaped(text[: limit + 1])
    if len(safe) > limit:
        return f"{safe[: limit - 1]}…"
    return text if len(safe) == len(text) else safe


def frames_of(error: BaseException) -> str:
    """A traceback without the exception's text, which may quote a patient's data."""
    places = (
        f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)[-15:]
    )
    return "\n".join([type(error).__name__, *places])
