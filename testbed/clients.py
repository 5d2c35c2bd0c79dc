"""Clients that stop half way, on real sockets."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

TCP_ESTABLISHED = 1


def head(request: str, *headers: str) -> bytes:
    return "\r\n".join([f"{request} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def half_a_post(path: str, *headers: str) -> bytes:
    form = "Content-Type: application/x-www-form-urlencoded"
    cookie = f"Cookie: csrftoken={'c' * 32}"  # without one, the admin reads no body
    return head(f"POST {path}", form, cookie, "Content-Length: 1000", *headers) + b"a=1"


STALLS = {
    "silent": b"",
    "half the headers": head("GET /s/unknown")[:-10],
    "half a patient's answers": half_a_post("/s/unknown"),
    "half a login": half_a_post("/admin/login/"),
    "never reads": head("GET /static/admin/js/vendor/jquery/jquery.js") * 40,
}


@contextmanager
def connected(url: str, sent: bytes, count: int = 1) -> Iterator[list[socket.socket]]:
    """Connect `count` clients, each of which sends these bytes and then stalls."""
    with ExitStack() as cleanup:
        clients = [cleanup.enter_context(socket.socket()) for _ in range(count)]
        for client in clients:
            client.settimeout(60)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            # The kernel may drop a connection silently, which only a probe brings out.
            client.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
            client.connect(("127.0.0.1", urlsplit(url).port))
            client.sendall(sent)
        yield clients


def is_dropped(client: socket.socket) -> bool:
    """Whether the server has closed the connection. This reads nothing from it."""
    return client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] != TCP_ESTABLISHED
