"""Errands to Redis, run off the caller's thread so that a slow Redis delays nobody."""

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


class Courier(Generic[Item]):
    """Delivers at once, then rests; what is handed over meanwhile is summed into one trip."""

    def __init__(self, errand: str, deliver: Callable[[Counter[Item]], None], rest: float) -> None:
        self._errand = errand
        self._deliver = deliver
        self._rest = rest
        self._start_afresh()
        os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        self._lock = threading.Lock()
        self._parcel: Counter[Item] = Counter()
        self._trip_planned = False
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="courier")

    def hand_over(self, amounts: Mapping[Item, int]) -> None:
        with self._lock:
            self._parcel.update(amounts)
            if not self._trip_planned:
                self._trip_planned = True
                self._thread.submit(self._make_trip)

    def deliver_now(self) -> bool:
        """Deliver on the caller's thread. What could not be delivered goes with the next trip."""
        with self._lock:
            parcel, self._parcel = self._parcel, Counter()
            self._trip_planned = False
        try:
            if parcel:
                self._deliver(parcel)
        except Exception as error:
            logger.warning("Could not %s: %s", self._errand, type(error).__name__)
            with self._lock:
                self._parcel.update(parcel)
            return False
        return True

    def _make_trip(self) -> None:
        time.sleep(self._rest if self.deliver_now() else PAUSE_AFTER_FAILURE_SECONDS)
