"""The alert that nothing can be stored. It cannot wait in a row, so it is kept in memory.

It goes to every channel, since no urgent answer reaches staff meanwhile. The urgent worker and each
web process look, and on each machine the first to notice speaks for all.
"""

import hashlib
import logging
import socket
import time
from contextlib import suppress

from django.conf import settings
from django.urls import reverse

from inbox import storage
from inbox.alerts import channels, sources
from inbox.alerts.channels import Alert, Call, Channel
from inbox.errors import DATABASE_AWAY
from inbox.phrases import phrase
from inbox.storage import Storage

logger = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 2
# A restart of PostgreSQL is no reason to wake a ward. A disk that is full stays full.
PATIENCE_SECONDS = {Storage.AWAY: 60, Storage.FULL: 0}
CALM_SECONDS = 6  # a full disk has room for a moment whenever PostgreSQL removes a file
HEADLINES = {
    Storage.AWAY: phrase("The database takes no writes"),
    Storage.FULL: phrase("The disk is full"),
}


class StorageAlarm:
    def __init__(self) -> None:
        # The settings', until the database has named them all.
        urls = [*settings.ENV.ALERT_URLS, *settings.ENV.URGENT_ALERT_URLS]
        self._channels = channels.of_setting("", urls)
        self._look_at = 0.0
        self._well_at = self._unwell_at = time.monotonic()
        self._headline = ""  # of the trouble that has been alerted
        self._turn: socket.socket | None = None
        self._broadcast: Broadcast | None = None

    @property
    def is_busy(self) -> bool:
        return self._broadcast is not None and self._broadcast.is_busy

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
            if self._turn and now - self._unwell_at >= CALM_SECONDS:
                self._announce_recovery(self._turn)
        else:
            self._unwell_at = now
            if not self._turn and now - self._well_at >= PATIENCE_SECONDS[state]:
                self._announce(HEADLINES[state])
        if self._broadcast:
            self._broadcast.go_on(self._channels)

    def _announce(self, headline: str) -> None:
        self._turn = _take_the_turn()
        if self._turn is None:
            return
        logger.error("%s, so nothing can be stored", headline)
        self._headline = headline
        detail = phrase(
            "Until it is mended, patients cannot send answers, and no urgent answer reaches you. "
            "Call an engineer."
        )
        self._broadcast = Broadcast("failure", headline, detail)

    def _announce_recovery(self, turn: socket.socket) -> None:
        logger.warning("Storing works again")
        turn.close()
        self._turn = None
        headline = phrase("Recovered: {title}", title=self._headline)
        self._broadcast = Broadcast("success", headline, phrase("This is over."))


class Broadcast:
    """One alert for all channels. Each that fails is tried again, at doubling intervals."""

    def __init__(self, notify_type: str, headline: str, detail: str) -> None:
        link = f"{settings.ADMIN_URL}{reverse('admin:index')}"
        self._alert = Alert.worded(notify_type, headline, link, detail)
        self._began_at = self._next_try_at = time.monotonic()
        self._calls: dict[Channel, Call] = {}

    @property
    def is_busy(self) -> bool:
        return any(call.outcome is None for call in self._calls.values())

    def go_on(self, to: list[Channel]) -> None:
        now = time.monotonic()
        if now < self._next_try_at:
            return
        self._next_try_at = now + (now - self._began_at)
        for channel in to:
            call = self._calls.get(channel)
            if call is None or (call.outcome and not call.has_reached_anyone):
                self._calls[channel] = Call(channel, self._alert)


def _take_the_turn() -> socket.socket | None:
    """A name in Linux's abstract socket space: a lock that needs no disk, and ends with us."""
    install = hashlib.sha256(f"{settings.HOME.path} {settings.ADMIN_URL}".encode()).hexdigest()
    turn = socket.socket(socket.AF_UNIX)
    try:
        turn.bind(f"\0survey-inbox storage alarm {install}")
    except OSError:
        turn.close()
        return None
    return turn
