"""Calling Django on a request that has arrived whole.

The bridges of asgiref and a2wsgi keep a thread while the client reads its answer. Here the answer
is taken in parts, and the thread is free between them.
"""

import sys
from collections.abc import Iterable, Mapping
from typing import IO, Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication

PART_BYTES = 64 * 2**10
UNPREFIXED = ("CONTENT_LENGTH", "CONTENT_TYPE")


def environ_of(scope: Mapping[str, Any], body: IO[bytes], size: int) -> dict[str, Any]:
    return {
        **_headers(scope["headers"]),
        "CONTENT_LENGTH": str(size),
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "REMOTE_ADDR": scope["client"][0],
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "wsgi.errors": sys.stderr,
        "wsgi.input": body,
        "wsgi.multiprocess": True,
        "wsgi.multithread": True,
        "wsgi.run_once": False,
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.version": (1, 0),
    }


def _headers(lines: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """WSGI spells `-` and `_` alike, but a proxy does not: it passes X_Forwarded_For on unchecked.

    So a name with `_` never stands for a proxy's header, and gives way to the same name with `-`.
    """
    usual: dict[str, str] = {}
    underscored: dict[str, str] = {}
    for name, value in lines:
        key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
        if b"_" not in name:
            headers, key = usual, key if key in UNPREFIXED else f"HTTP_{key}"
        elif not key.startswith("X_FORWARDED_"):
            headers, key = underscored, f"HTTP_{key}"
        else:
            continue
        if key not in headers:
            headers[key] = text
        elif key not in UNPREFIXED:  # those are no lists, so the first counts
            headers[key] += (";" if key == "HTTP_COOKIE" else ",") + text
    return underscored | usual


class Call:
    """Its steps may run on different threads, so a streamed answer can keep no transaction open."""

    status: int
    headers: list[tuple[str, str]]

    def __init__(self, application: WSGIApplication, environ: dict[str, Any]) -> None:
        self._application = application
        self._environ = environ
        self.is_over = False

    def first_part(self) -> bytes:
        self._response = self._application(self._environ, self._start_response)
        self._chunks = iter(self._response)
        return self.next_part()

    def next_part(self) -> bytes:
        part = bytearray()
        try:
            for chunk in self._chunks:
                part += chunk
                if len(part) >= PART_BYTES:
                    return bytes(part)
        except Exception:
            self.close()
            raise
        self.close()
        return bytes(part)

    def close(self) -> None:
        self.is_over = True
        if hasattr(self._response, "close"):
            self._response.close()

    def _start_response(self, status: str, headers: list[tuple[str, str]], *_: Any) -> Any:
        self.status, self.headers = int(status[:3]), headers
