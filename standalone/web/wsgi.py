"""Calling Django on a request that has arrived in full.

An answer is taken in parts, and the thread is free between them. The bridges of a2wsgi and asgiref
were measured in place of this one: both keep the thread for as long as a client does not read, and
both cost intake about 40% more processor time.
"""

import sys
from collections.abc import Iterable, Mapping
from typing import IO, Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication

PART_BYTES = 64 * 2**10
UNPREFIXED = ("CONTENT_LENGTH", "CONTENT_TYPE")


def build_environ(scope: Mapping[str, Any], body: IO[bytes], size: int) -> dict[str, Any]:
    return {
        **_spell_headers(scope["headers"]),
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


def _spell_headers(lines: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """Spell a request's headers as WSGI does.

    WSGI spells `-` and `_` alike, but a proxy does not: it passes X_Forwarded_For on unchecked.
    So a name with `_` never stands for a proxy's header, and gives way to the same name with `-`.
    """
    usual: dict[str, str] = {}
    underscored: dict[str, str] = {}
    for name, value in lines:
        key = name.decode().upper().replace("-", "_")
        text = value.decode("latin-1")
        if b"_" in name:
            if not key.startswith("X_FORWARDED_"):
                _append(underscored, f"HTTP_{key}", text)
        elif key in UNPREFIXED:
            usual.setdefault(key, text)  # these are no lists, so the first counts
        else:
            _append(usual, f"HTTP_{key}", text)
    return underscored | usual


def _append(headers: dict[str, str], key: str, text: str) -> None:
    if key in headers:
        separator = ";" if key == "HTTP_COOKIE" else ","
        text = headers[key] + separator + text
    headers[key] = text


class Call:
    """One call of the application, whose answer is taken in parts.

    The parts may be made on different threads, so a streamed answer can keep no transaction open.
    """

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
