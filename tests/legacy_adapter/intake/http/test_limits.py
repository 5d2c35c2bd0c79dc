"""The limits on a request, at the real web server."""

import json
import socket
from urllib.parse import urlsplit

import pytest

from testbed.stack import INTAKE, KEY
from tests.support.driving import MESSAGE


def in_chunks(body):
    return (body[start : start + 1000] for start in range(0, len(body), 1000))


@pytest.mark.parametrize("framing", [bytes, in_chunks])
@pytest.mark.parametrize(
    ("memo", "status"),
    [('"' + "m" * 250_000 + '"', 200), ('"' + "m" * 3_000_000 + '"', 413), ("[" * 100_000, 400)],
    ids=["large", "too large", "too deep"],
)
def test_limits_and_chunks_over_a_real_socket(running, framing, memo, status):
    body = f'{json.dumps(MESSAGE)[:-1]}, "memo": {memo}}}'.encode()
    answer = running.http.post(
        INTAKE, content=framing(body), headers={"Content-Type": "application/json"}
    )
    assert (answer.status_code, "error" in answer.json()) == (status, status != 200)


def test_a_body_declared_too_large_is_refused_before_it_is_sent(running):
    with socket.create_connection(("127.0.0.1", urlsplit(running.url).port), timeout=60) as client:
        head = f"POST {INTAKE} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n"
        client.sendall(f"{head}Content-Length: 9000000000\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 413")
