"""The alert that nothing can be stored. It cannot wait in a row, so it is kept in memory.

It goes to every channel, since no urgent answer reaches staff meanwhile. The urgent worker and each
web process check the storage, and on each machine the first to notice takes a lock and announces
it. If that process dies, another takes the lock, and announces the trouble again or its end.
"""

import hashlib
import logging
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.urls import reverse

from inbox import storage
from inbox.alerts import channels, sources
from inbox.alerts.channels import Alert, Call, Channel
from inbox.errors import DATABASE_AWAY
from inbox.phrases import joined, phrase
from inbox.storage import Storage

logger = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 2
# A restart of PostgreSQL is no reason to wake a ward. A disk that is full stays full.
PATIENCE_SECONDS = {Storage.AWAY: 60, Storage.FULL: 0}
CALM_SECONDS = 6  # a full disk has room for a moment whenever PostgreSQL removes a file
SHARED_MEMORY = Path("/dev/shm")  # for notes, which can count on neither a disk nor a database
HEADLINES = {
    Storage.AWAY: phrase("The database takes no writes"),
    Storage.FULL: phrase("The disk is full"),
}


class StorageAlarm:
    def __init__(self) -> None:
        # Only the settings' channels are known until the database has answered.
        urls = [*settings.ENV.ALERT_URLS, *settings.ENV.URGENT_ALERT_URLS]
        self._channels = channels.from_setting("", urls)
        self._look_at = 0.0
        self._well_at = self._unwell_at = time.monotonic()
        self._lock: socket.socket | None = None  # held until a channel has heard of the end
        self._troubles: set[Storage] = set()  # whose end this process has yet to announce
        self._broadcast: Broadcast | None = None

    def look(self) -> None:
        now = time.monotonic()
        if now < self._look_at:
            return
        self._look_at = now + LOOK_EVERY_SECONDS
        state = storage.state()
        with suppress(*DATABASE_AWAY):
            self._channels = sources.all_channels()
        if state == Storage.OK:
            self._well_at = now
            if now - self._unwell_at >= CALM_SECONDS:
                self._end_the_trouble()
        else:
            self._unwell_at = now
            if not self._troubles and now - self._well_at >= PATIENCE_SECONDS[state]:
                self._announce(state)
        if self._broadcast:
            self._broadcast.send_if_due(self._channels)

    def _announce(self, trouble: Storage) -> None:
        self._lock = self._lock or _try_to_lock()
        if self._lock is None:
            return
        logger.error("%s, so nothing can be stored", HEADLINES[trouble])
        self._troubles = {trouble, *_noted_troubles()}  # a dead process may have left one
        _note(trouble)
        detail = phrase(
            "Until it is mended, patients cannot send answers, and no urgent answer reaches you. "
            "Call an engineer."
        )
        self._broadcast = Broadcast("failure", HEADLINES[trouble], detail)

    def _end_the_trouble(self) -> None:
        if self._lock is None and _noted_troubles():
            self._take_over()
        if self._troubles:
            self._announce_recovery()
        elif self._lock and not self._awaits_delivery():
            for trouble in _noted_troubles():
                _note_path(trouble).unlink(missing_ok=True)
            self._lock.close()
            self._lock = None

    def _take_over(self) -> None:
        """Take the lock before reading the notes, since its last holder may have removed them."""
        self._lock = _try_to_lock()
        if self._lock:
            self._troubles = set(_noted_troubles())

    def _announce_recovery(self) -> None:
        logger.warning("Storing works again")
        titles = joined("; ", (HEADLINES[each] for each in sorted(self._troubles)))
        self._troubles = set()
        headline = phrase("Recovered: {title}", title=titles)
        self._broadcast = Broadcast("success", headline, phrase("This is over."))

    def _awaits_delivery(self) -> bool:
        return bool(self._channels and self._broadcast and not self._broadcast.has_reached_anyone)


class Broadcast:
    """One alert for all channels. A channel that fails is tried again, at doubling intervals."""

    def __init__(self, notify_type: str, headline: str, detail: str) -> None:
        link = f"{settings.ADMIN_URL}{reverse('admin:index')}"
        self._alert = Alert.worded(notify_type, headline, link, detail)
        self._began_at = self._next_try_at = time.monotonic()
        self._calls: dict[Channel, Call] = {}

    @property
    def has_reached_anyone(self) -> bool:
        return any(call.has_reached_anyone for call in self._calls.values())

    def send_if_due(self, to: list[Channel]) -> None:
        now = time.monotonic()
        if now < self._next_try_at:
            return
        self._next_try_at = now + (now - self._began_at)
        for channel in to:
            call = self._calls.get(channel)
            if call is None or (call.outcome and not call.has_reached_anyone):
                self._calls[channel] = Call(channel, self._alert, settings.ENV.HTTP_TIMEOUT_SECONDS)


def _try_to_lock() -> socket.socket | None:
    """Take a lock that ends with its process: a name in Linux's abstract socket space."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0{_install_name()}")
    except OSError:
        lock.close()
        return None
    return lock


def _note(trouble: Storage) -> None:
    """Leave a note that outlasts this process, so that another can announce the trouble's end."""
    with suppress(OSError):  # the alarm matters more than its note
        _note_path(trouble).touch(exist_ok=False)


def _noted_troubles() -> list[Storage]:
    return [each for each in (Storage.FULL, Storage.AWAY) if _is_our_file(_note_path(each))]


def _note_path(trouble: Storage) -> Path:
    return SHARED_MEMORY / f"{_install_name()}-{trouble}"


def _is_our_file(path: Path) -> bool:
    """Any user may write to shared memory, and we could not remove another user's note."""
    try:
        return path.lstat().st_uid == os.geteuid()
    except OSError:
        return False


def _install_name() -> str:
    digest = hashlib.sha256(f"{settings.HOME.path} {settings.ADMIN_URL}".encode()).hexdigest()
    return f"survey-inbox-alarm-{digest}"
