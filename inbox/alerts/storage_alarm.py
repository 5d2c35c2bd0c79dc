"""The alert that nothing can be stored. It cannot wait in a row, so it is kept in memory.

It goes to every channel, since no urgent answer reaches staff meanwhile.
"""

import logging
import time
from contextlib import suppress

from django.conf import settings
from django.urls import reverse

from inbox import storage
from inbox.alerts import sources
from inbox.alerts.channels import Alert, Channel
from inbox.alerts.sender import Call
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
        self._channels: list[Channel] = []  # as they were when the database last answered
        self._look_at = 0.0
        self._well_at = self._unwell_at = time.monotonic()
        self._headline = ""  # of the trouble that has been alerted
        self._unsent: dict[Channel, tuple[Alert, Call]] = {}

    def look(self) -> None:
        now = time.monotonic()
        if now < self._look_at:
            return
        self._look_at = now + LOOK_EVERY_SECONDS
        self._try_again()
        state = storage.state()
        with suppress(*DATABASE_AWAY):
            self._channels = sources.all_channels()
        if state == Storage.OK:
            self._well_at = now
            if self._headline and now - self._unwell_at >= CALM_SECONDS:
                self._announce_recovery()
        else:
            self._unwell_at = now
            if not self._headline and now - self._well_at >= PATIENCE_SECONDS[state]:
                self._announce(HEADLINES[state])

    def _announce(self, headline: str) -> None:
        logger.error("%s, so nothing can be stored", headline)
        self._headline = headline
        detail = phrase(
            "Until it is mended, patients cannot send answers, and no urgent answer reaches you. "
            "Call an engineer."
        )
        self._send_to_all("failure", headline, detail)

    def _announce_recovery(self) -> None:
        logger.warning("Storing works again")
        headline, self._headline = phrase("Recovered: {title}", title=self._headline), ""
        self._send_to_all("success", headline, phrase("This is over."))

    def _send_to_all(self, notify_type: str, headline: str, detail: str) -> None:
        link = f"{settings.ADMIN_URL}{reverse('admin:index')}"
        alert = Alert.worded(notify_type, headline, link, detail)
        self._unsent = {channel: (alert, Call(channel, alert)) for channel in self._channels}

    def _try_again(self) -> None:
        for channel, (alert, call) in list(self._unsent.items()):
            if call.outcome is None:
                continue
            if call.outcome.is_delivered or channel not in self._channels:
                del self._unsent[channel]
            else:
                self._unsent[channel] = alert, Call(channel, alert)
