"""The urgent worker: it asks PostgreSQL twice a second what is due, and sends it.

Nothing wakes it, so no broker, beat or pause can hold it up. While it is silent, each web process
does its rounds for it.
"""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.db import connection
from django.db.models.functions import Now

from inbox.alerts.sender import Sender
from inbox.alerts.sources import SOURCES, Source
from inbox.alerts.storage_alarm import StorageAlarm
from inbox.background.diagnosis import as_failure
from inbox.errors import DATABASE_AWAY
from inbox.models import Heartbeat

logger = logging.getLogger(__name__)

NAME = "urgent"  # as in `worker --queue urgent`
HEARTBEAT = "urgent worker"
ROUND_SECONDS = 0.5
STAND_IN_AFTER = timedelta(seconds=3)
STALLED_AFTER = timedelta(seconds=10)
FINISH_SECONDS = 5  # for the calls in hand, once it is told to stop
LOG_AGAIN_SECONDS = 60


def run(stop: threading.Event) -> None:
    rounds, alarm = Rounds(), StorageAlarm()
    while not stop.is_set():
        if rounds.do_one():
            rounds.survive(_beat)
        rounds.survive(alarm.look)
        stop.wait(ROUND_SECONDS)
    rounds.finish()


def stand_by() -> None:
    """In the web, do the rounds while the worker is silent, but leave its heartbeat alone."""
    rounds, alarm = Rounds(), StorageAlarm()

    def stand_in_if_needed() -> None:
        fresh = Heartbeat.objects.filter(chore=HEARTBEAT, at__gt=Now() - STAND_IN_AFTER)
        if fresh.exists():
            rounds.sender.tend()
        else:
            rounds.do_one()

    while True:
        time.sleep(ROUND_SECONDS)
        rounds.survive(stand_in_if_needed)
        rounds.survive(alarm.look)


class Rounds:
    def __init__(self) -> None:
        self.sender = Sender()
        self._logged_at: dict[str, float] = {}

    def do_one(self) -> bool:
        """Do a round, and say whether all went well. A failing source holds up no other."""
        if not self.survive(self.sender.tend):
            return False
        went_well = [self.survive(self._start_due, source) for source in SOURCES]
        went_well += [self.survive(errand) for source in SOURCES for errand in source.errands]
        return all(went_well)

    def finish(self) -> None:
        deadline = time.monotonic() + FINISH_SECONDS
        while self.survive(self.sender.tend) and self.sender.is_busy:
            if time.monotonic() > deadline:
                return
            time.sleep(0.02)

    def survive(self, step: Callable[..., object], *arguments: object) -> bool:
        try:
            step(*arguments)
        except Exception as error:
            self._log(error)
            if isinstance(error, DATABASE_AWAY):
                connection.close()  # the next step opens another
            return False
        return True

    def _start_due(self, source: Source) -> None:
        self.sender.start(source.due())

    def _log(self, error: Exception) -> None:
        """Log each cause once a minute: the log may be on the very disk that is full."""
        cause, now = as_failure(error).cause, time.monotonic()
        if cause not in self._logged_at or now - self._logged_at[cause] > LOG_AGAIN_SECONDS:
            self._logged_at[cause] = now
            trace = None if isinstance(error, DATABASE_AWAY) else error
            logger.error("Alerts may wait: %s", cause, exc_info=trace)


def _beat() -> None:
    Heartbeat(HEARTBEAT, at=Now()).save()
