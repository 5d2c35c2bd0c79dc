"""Celery's beat, safe to stop at any moment."""

import signal

from celery.apps import beat
from celery.beat import Service


class Beat(beat.Beat):
    def install_sync_handler(self, service: Service) -> None:
        """At a signal, only ask beat to stop. Beat saves the schedule on its way out.

        Celery's own handler saves at once. If the signal interrupted a query, that waits for ever
        on the connection's lock.
        """
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: service.stop())
