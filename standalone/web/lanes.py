"""Each kind of caller has its own threads and memory, so that none can use up another's."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.conf import settings

from legacy_adapter import profile
from legacy_adapter.profile.routes import SINGLE_BYTES

Result = TypeVar("Result")

PROBE_THREADS = 2
MAX_QUEUED = 1000


class Lane:
    """The threads and memory of one kind of caller. Only the event loop may use a lane."""

    def __init__(self, name: str, threads: int, max_body_bytes: int) -> None:
        self.max_body_bytes = max_body_bytes
        self.held_bytes = 0
        self._queued = 0
        self._pool = ThreadPoolExecutor(threads, name)

    @property
    def is_full(self) -> bool:
        return self._queued >= MAX_QUEUED

    async def run(self, job: Callable[[], Result]) -> Result:
        self._queued += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, job)
        finally:
            self._queued -= 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Lanes:
    def __init__(self) -> None:
        threads = settings.ENV.WEB_THREADS
        largest = max(route.max_bytes for route in profile.current().routes if route.path)
        self.hospital = Lane("hospital", threads, largest)
        self.patients = Lane("patients", threads, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        self.operators = Lane("operators", threads, settings.FILE_UPLOAD_MAX_MEMORY_SIZE)
        # A load balancer whose probe waited behind slow pages would take intake out of service.
        self.probes = Lane("probes", PROBE_THREADS, SINGLE_BYTES)

    def choose(self, path: str) -> Lane:
        is_hospitals = profile.current().routes_at(path) or path.startswith("/api/legacy/")
        if settings.ENV.SERVE == "all" and is_hospitals:
            return self.hospital
        if path.startswith(("/s/", settings.STATIC_URL)):
            return self.patients
        if path in ("/healthz", "/readyz"):
            return self.probes
        return self.operators

    def close(self) -> None:
        for lane in (self.hospital, self.patients, self.operators, self.probes):
            lane.close()
