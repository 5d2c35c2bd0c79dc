import os
import socket
import subprocess
import sys

import pytest

from testbed.waiting import DEADLINE_SECONDS

pytestmark = pytest.mark.live

SCRIPT = """
import os
from inbox.telemetry import flush, tracing
with tracing.span("the last span"):
    pass
"""


@pytest.mark.parametrize(
    "ending",
    ["", "flush.send_pending(); os._exit(0)"],
    ids=["with exit hooks", "as a forked child"],
)
def test_a_hung_collector_is_sent_the_last_spans_but_keeps_no_process_from_ending(ending):
    with socket.create_server(("127.0.0.1", 0)) as collector:
        environ = os.environ | {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3600",
            "OTEL_BSP_SCHEDULE_DELAY": "3600000",
        }
        command = [sys.executable, "-c", SCRIPT + ending]
        ended = subprocess.run(command, env=environ, timeout=DEADLINE_SECONDS)
        collector.setblocking(False)
        with collector.accept()[0] as request:
            assert (ended.returncode, request.recv(15)) == (0, b"POST /v1/traces")
