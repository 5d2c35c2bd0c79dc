import asyncio
import threading
from ipaddress import ip_network

import pytest
from django.db import connections

from legacy_adapter.intake.mllp.server import Server, open_listener
from testbed.mllp import Line, ReceivingHospital
from tests.support.profiles import example


class Listening:
    """The server on a thread of the test's process, with one thread for the database."""

    def __init__(self):
        self.server = Server()
        self._listener = open_listener("127.0.0.1", 0)
        self.port = self._listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        self._lines = []

    def line(self):
        self._lines.append(Line.to(self.port))
        return self._lines[-1]

    def ask_to_stop(self):
        self._loop.call_soon_threadsafe(self.server.stopping.set)

    def close(self):
        for line in self._lines:
            line.socket.close()
        self.ask_to_stop()
        self._thread.join()
        self.server.threads.submit(connections.close_all).result()
        self.server.threads.shutdown()
        self._loop.close()

    def _run(self):
        self._loop.run_until_complete(self.server.run(self._listener))


@pytest.fixture
def hl7(use_profile):
    use_profile(example("hl7"))


@pytest.fixture
def listening(hl7, configure):
    configure(
        INTAKE_ALLOWED_NETWORKS=[ip_network("127.0.0.1")], WEB_THREADS=1, WEB_READ_SECONDS=180
    )
    listening = Listening()
    yield listening
    listening.close()


@pytest.fixture
def line(listening):
    return listening.line()


@pytest.fixture
def receiver(simulator, hl7, configure):
    with ReceivingHospital() as hospital:
        configure(HOSPITAL_URL=hospital.url, HTTP_TRIES=1, HTTP_TIMEOUT_SECONDS=60)
        yield hospital
