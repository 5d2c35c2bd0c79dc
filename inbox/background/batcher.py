"""Writes to Redis, made off the caller's thread so that a slow Redis delays nobody."""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

logger = logging.getLogger(__name__)

PAUSE_AFTER_FAILURE_SECONDS = 2

Item = TypeVar("Item", bound=Hashable)


class Batcher(Generic[Item]):
    """Sends at once, then rests. What is added meanwhile is summed into the next batch."""

    def __init__(self, purpose: str, send: Callable[[Counter[Item]], None], rest: float) -> None:
        self._purpose = purpose
        self._send = send
        self._rest = rest
        self._start_afresh()
        os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        self._lock = threading.Lock()
        self._batch: Counter[Item] = Counter()
        self._flush_planned = False
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="batcher")

    def add(self, amounts: Mapping[Item, int]) -> None:
        with self._lock:
            self._batch.update(amounts)
            if not self._flush_planned:
                self._flush_planned = True
                self._thread.submit(self._flush_and_rest)

    def flush(self) -> bool:
        """Send on the caller's thread. What could not be sent goes with the next batch."""
        with self._lock:
            batch, self._batch = self._batch, Counter()
            self._flush_planned = False
        try:
            if batch:
                self._send(batch)
        except Exception as error:
            logger.warning("Could not %s: %s", self._purpose, type(error).__name__)
            with self._lock:
                self._batch.update(batch)
            return False
        return True

    def _flush_and_rest(self) -> None:
        was_sent = self.flush()
        time.sleep(self._rest if was_sent else PAUSE_AFTER_FAILURE_SECONDS)
