"""Taking keys out of a request: ours wherever they stand, and whatever stands in a key's place."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from html.entities import codepoint2name

from django.conf import settings

from inbox.text import charsets
from legacy_adapter.formats.opening import COMPRESSIONS, FORMATS
from legacy_adapter.profile.paths import Parcel, View, split
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal
from legacy_adapter.refused.capture import spelled

MARK = "KEY-LEFT-OUT"
SHORT_KEY = 8  # a shorter one may well be a part of a patient's number, and must not spoil that
LONGEST_KEY = 1000
ALWAYS_SECRET = {"Authorization", "Proxy-Authorization", "Cookie"}


class Scrubber:
    """For one request, by the routes that it may have been meant for."""

    def __init__(self, routes: Sequence[Route], parcel: Parcel) -> None:
        self._parcel = parcel
        self._keyed_by_field = [route for route in routes if route.key and route.key.field]
        self.secret_headers = ALWAYS_SECRET | {*_key_headers(routes)}
        self._ours = [*map(_in_any_spelling, settings.ENV.INTAKE_API_KEYS)]
        given = {*_given_in_headers(routes, parcel)}
        self.found_the_keys_place = True
        for route in self._keyed_by_field:
            try:
                for key in _in_the_keys_place(route, parcel):
                    given.update(_spellings_of(key, route))
            except Refusal:
                self.found_the_keys_place = False
        others = (each for each in given if not any(key.fullmatch(each) for key in self._ours))
        self._keys = self._ours + [_whole_if_short(re.escape(each), len(each)) for each in others]

    def holds_our_key(self) -> bool:
        parcel = self._parcel
        beside = [
            text.encode(errors="replace") for text in (*parcel.headers.values(), parcel.query)
        ]
        places = [*beside, _basic_credentials(parcel), parcel.body]
        return any(key.search(place) for place in places for key in self._ours)

    def clean(self, data: bytes) -> bytes:
        for key in self._keys:
            data = key.sub(MARK.encode(), data)
        return data

    def clean_text(self, text: str) -> str:
        return self.clean(text.encode(errors="replace")).decode(errors="replace")

    @staticmethod
    def clean_name(header: str) -> str:
        """A header's name has lost its letter case on the way."""
        name = spelled(header)
        return MARK if name in map(spelled, settings.ENV.INTAKE_API_KEYS) else name

    def clean_body(self) -> bytes | None:
        """None if a key may still be in it."""
        if self._parcel.body.startswith(sum(COMPRESSIONS.values(), ())):
            return None
        body = self.clean(self._parcel.body)
        cleaned = replace(self._parcel, body=body, query=self.clean_text(self._parcel.query))
        for route in self._keyed_by_field:
            with suppress(Refusal):
                if set(_in_the_keys_place(route, cleaned)) - {MARK}:
                    return None
        return body


def _key_headers(routes: Sequence[Route]) -> Iterator[str]:
    for key in filter(None, (route.key for route in routes)):
        place, name = split(key.field)
        yield spelled(name if place == "header" else key.header)


def _given_in_headers(routes: Sequence[Route], parcel: Parcel) -> Iterator[bytes]:
    """Those headers are not kept, but the body or the query may repeat them."""
    for route in routes:
        if route.key and split(route.key.field or "header()")[0] == "header":
            given = route.key.given(View(route, parcel))
            if SHORT_KEY <= len(given) <= LONGEST_KEY:
                yield from _spellings_of(given, route)


def _in_the_keys_place(route: Route, parcel: Parcel) -> list[str]:
    assert route.key
    if split(route.key.field)[0] == "header":
        return []
    values = View(route, parcel).values(route.key.field)
    return [value.strip() for value in values[:10] if value and value.strip()]


def _spellings_of(key: str, route: Route) -> Iterator[bytes]:
    for charset in {"utf-8", route.charset} if len(key) <= LONGEST_KEY else ():
        escaped = {FORMATS[name].escape(key, charset) for name in (route.format, "form")}
        yield from (charsets.encode(each, charset, "replace") for each in {key, *escaped})


def _basic_credentials(parcel: Parcel) -> bytes:
    with suppress(ValueError):
        return base64.b64decode(parcel.headers.get("Authorization", "").strip().partition(" ")[2])
    return b""


@cache
def _in_any_spelling(key: str) -> re.Pattern[bytes]:
    """Each character plain or escaped in any of the formats, also in UTF-16; or all in Base64."""
    in_base64 = re.escape(base64.b64encode(key.encode()).rstrip(b"="))
    spellings = b"\0{0,3}".join(map(_character, key))
    return _whole_if_short(b"(?:%b|%b)" % (spellings, in_base64), len(key))


def _character(character: str) -> bytes:
    code = ord(character)
    escapes = [f"%(?:25)?{code:02x}", rf"\\u{code:04x}", f"&#0*{code};", f"&#x0*{code:x};"]
    if name := {**codepoint2name, ord("'"): "apos"}.get(code):
        escapes.append(f"&{name};")
    plain = "[ +]" if character == " " else re.escape(character)
    after_backslash = "" if character.isalnum() else r"\\?"
    return f"(?:{after_backslash}{plain}|(?i:{'|'.join(escapes)}))".encode()


def _whole_if_short(pattern: bytes, length: int) -> re.Pattern[bytes]:
    if length < SHORT_KEY:
        pattern = rb"(?:(?<!\w)|(?<=%[0-9A-Fa-f]{2}))" + pattern + rb"(?!\w)"
    return re.compile(pattern)
