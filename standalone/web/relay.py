"""For a hospital that sends its dispatches in a URL: a relay that stands before granian.

Old systems put raw EUC-KR, spaces and quotes into a query. granian answers those with an empty 400
before we see them, so the dispatch would be lost without a trace. The relay percent-encodes the
request's first line, and passes all else on. granian then listens on a private Unix socket, and
takes one request on each connection, so that no request gets past the relay unread.
"""

import asyncio
import re
import socket
import threading
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from django.conf import settings

from standalone.web.body import Receive
from standalone.web.front import Front, Send

FIRST_LINE = re.compile(rb"\s*([A-Z]+) ([^\n]+) (HTTP/1\.[01])\r?\n")
LEFT_AS_WRITTEN = "%/?&=+:@!$'()*,;[]"
CLIENT_HEADER = b"x-relayed-client"
BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
LONGEST_LINE = 32 * 2**10
PART_BYTES = 64 * 2**10
FILES_PER_CLIENT = 3  # its own connection, and both ends of the relayed one
LAST_ANSWERS_SECONDS = 10


class Relay:
    """Each web process runs one relay, on a thread of its own. The relays share the listener."""

    def __init__(self, listener: socket.socket, granian: Path, most_clients: int) -> None:
        self._listener = listener
        self._granian = granian
        self._free_places = asyncio.Semaphore(most_clients)
        self._clients: set[asyncio.Task[None]] = set()
        self._answering: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        self._accepting = self._loop.create_task(self._accept())
        self._thread = threading.Thread(target=self._loop.run_forever, name="relay", daemon=True)

    def start(self) -> None:
        """Call this once granian listens. Until then, clients wait in the listener's queue."""
        self._thread.start()

    def close(self) -> None:
        """Wait for the answers under way, since they may acknowledge stored messages."""
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._finish(), self._loop).result()

    async def _finish(self) -> None:
        self._accepting.cancel()
        if self._answering:
            await asyncio.wait(self._answering, timeout=LAST_ANSWERS_SECONDS)

    async def _accept(self) -> None:
        while True:
            await self._free_places.acquire()
            try:
                client, (address, *_) = await self._loop.sock_accept(self._listener)
            except OSError:  # the client has gone already, or no file is free
                self._free_places.release()
                await asyncio.sleep(0.01)
            else:
                _start(self._serve(client, address), self._clients)

    async def _serve(self, client: socket.socket, address: str) -> None:
        try:
            with client, suppress(OSError):  # a TimeoutError is an OSError too
                beginning = await self._read_beginning(client)
                escaped = _escape(beginning, address)
                if escaped:
                    await _start(self._exchange(client, escaped), self._answering)
                elif beginning:
                    await self._loop.sock_sendall(client, BAD_REQUEST)
        finally:
            self._free_places.release()

    async def _read_beginning(self, client: socket.socket) -> bytes:
        """Read at least the first line, unless the client stops short or the line is too long."""
        received = b""
        async with asyncio.timeout(settings.ENV.WEB_READ_SECONDS):
            while b"\n" not in received.lstrip() and len(received) <= LONGEST_LINE:
                if not (part := await self._loop.sock_recv(client, PART_BYTES)):
                    break
                received += part
        return received

    async def _exchange(self, client: socket.socket, beginning: bytes) -> None:
        with socket.socket(socket.AF_UNIX) as granian:
            granian.setblocking(False)
            await self._loop.sock_connect(granian, str(self._granian))
            request = asyncio.create_task(self._pass_on(client, granian, beginning))
            try:
                await self._pass_on(granian, client)
            finally:
                request.cancel()
                await asyncio.wait([request])  # before its sockets are closed

    async def _pass_on(self, source: socket.socket, to: socket.socket, first: bytes = b"") -> None:
        with suppress(OSError):
            await self._loop.sock_sendall(to, first)
            while part := await self._loop.sock_recv(source, PART_BYTES):
                await self._loop.sock_sendall(to, part)
        with suppress(OSError):
            to.shutdown(socket.SHUT_WR)


class RelayedFront(Front):
    """A Front that takes the client's address from the relay's header, which comes first."""

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        headers = [(name, value) for name, value in scope["headers"] if name != CLIENT_HEADER]
        address = next(value for name, value in scope["headers"] if name == CLIENT_HEADER)
        env = settings.ENV
        ends = {"client": (address.decode(), 0), "server": (str(env.BIND), env.PORT)}
        await super().__call__({**scope, **ends, "headers": headers}, receive, send)


def _escape(beginning: bytes, address: str) -> bytes | None:
    """Percent-encode a request's URL and add the client's address. Return None if it is no HTTP."""
    line = FIRST_LINE.match(beginning)
    if line is None:
        return None
    method, url, version = line.groups()
    first_line = b" ".join([method, quote(url, safe=LEFT_AS_WRITTEN).encode(), version])
    client = CLIENT_HEADER + b": " + address.encode()
    return b"\r\n".join([first_line, client, beginning[line.end() :]])


def _start(work: Coroutine[Any, Any, None], running: set[asyncio.Task[None]]) -> asyncio.Task[None]:
    """Start a task, and keep it in `running`: the event loop keeps no reference to it."""
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)
    return task
