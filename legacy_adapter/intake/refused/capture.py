"""A request as it is kept: enough to read it again, and no key."""

from dataclasses import dataclass
from typing import Self, TypedDict
from urllib.parse import quote

from django.http.request import HttpHeaders

from legacy_adapter.models import RefusedRequest
from legacy_adapter.profile.paths import Parcel, split
from legacy_adapter.profile.routes import Route


class Head(TypedDict):
    method: str  # this and the path are blank over MLLP
    path: str
    query: str
    charset: str
    headers: dict[str, str]
    left_out: list[str]  # the names of the other headers


@dataclass(frozen=True)
class Capture:
    head: Head
    body: bytes

    @classmethod
    def of(cls, row: RefusedRequest) -> Self | None:
        return cls(row.head, bytes(row.body)) if row.head else None

    @property
    def parcel(self) -> Parcel:
        headers = HttpHeaders(HttpHeaders.to_wsgi_names(self.head["headers"]))
        return Parcel(self.body, self.head["charset"], headers, self.head["query"])

    def as_file(self) -> bytes:
        """As on the wire. Over MLLP, the message without its framing."""
        return self.head_as_sent().encode("latin-1", "replace") + self.body_as_sent()

    def head_as_sent(self) -> str:
        head = self.head
        if not head["method"]:
            return ""
        target = quote(head["path"]) + (head["query"] and f"?{head['query']}")
        headers = head["headers"] | {"Content-Length": str(len(self.body_as_sent()))}
        lines = [f"{head['method']} {target} HTTP/1.1", *map(": ".join, headers.items())]
        return "\r\n".join([*lines, "", ""])

    def body_as_sent(self) -> bytes:
        return b"" if self.head["method"] == "GET" else self.body  # which is its query


def spelled(header: str) -> str:
    return header.replace("_", "-").title()


def headers_read_by(route: Route) -> set[str]:
    """Apart from the key's."""
    paths = [path for several in route.value_paths.values() for path in several]
    return {spelled(name) for place, name in map(split, paths) if place == "header"}
