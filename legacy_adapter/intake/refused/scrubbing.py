"""Taking keys out of a request: ours wherever they stand, and whatever stands in a key's place."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from django.conf import settings

from inbox.phrases import Recipes, recipes_of
from legacy_adapter.formats.opening import COMPRESSIONS
from legacy_adapter.intake.refused.capture import spelled
from legacy_adapter.intake.refused.key_spellings import (
    SHORT_KEY,
    exactly,
    in_any_spelling,
    usual_spellings,
)
from legacy_adapter.profile.paths import Parcel, View, split
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal

MARK = "KEY-LEFT-OUT"
ONLY_A_KEY = re.compile(f"([A-Za-z]{{1,10}} )?{MARK}")
ALWAYS_SECRET = {"Authorization", "Proxy-Authorization", "Cookie"}


def _our_keys() -> list[str]:
    return [*settings.ENV.INTAKE_API_KEYS, *settings.ENV.READ_API_KEYS]


class Scrubber:
    """For one request, by the routes that it may have been meant for."""

    def __init__(self, routes: Sequence[Route], parcel: Parcel) -> None:
        self._parcel = parcel
        self._keyed_by_field = [route for route in routes if route.key and route.key.field]
        self.secret_headers = ALWAYS_SECRET | {*_key_headers(routes)}
        self._ours = [*map(in_any_spelling, _our_keys())]
        given = {*_given_in_headers(routes, parcel)}
        self.found_the_keys_place = True
        for route in self._keyed_by_field:
            try:
                for key in _in_the_keys_place(route, parcel):
                    given.update(usual_spellings(key, route))
            except Refusal:
                self.found_the_keys_place = False
        others = (each for each in given if not any(key.fullmatch(each) for key in self._ours))
        self._keys = self._ours + [exactly(each) for each in others]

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

    def clean_phrases(self, text: str) -> Recipes | None:
        """Its recipe, unless either holds a key. Then only the cleaned English is kept."""
        phrases = recipes_of(detail=text)
        spellings = (text, json.dumps(phrases, ensure_ascii=False))
        return phrases if all(self.clean_text(each) == each for each in spellings) else None

    def key_headers(self) -> dict[str, str]:
        """With the mark for the key, so that whoever writes a profile sees where it goes."""
        cleaned = {spelled(k): self.clean_text(v) for k, v in self._parcel.headers.items()}
        marked = {name: text for name, text in cleaned.items() if ONLY_A_KEY.fullmatch(text)}
        user, _, password = _basic_credentials(self._parcel).partition(b":")
        if password:
            credentials = b"%b:%b" % (self.clean(user), MARK.encode())
            marked["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
        return {self.clean_name(name): text for name, text in marked.items()}

    @staticmethod
    def clean_name(header: str) -> str:
        """A header's name has lost its letter case on the way."""
        name = spelled(header)
        return MARK if name in map(spelled, _our_keys()) else name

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
            if len(given) >= SHORT_KEY:
                yield from usual_spellings(given, route)


def _in_the_keys_place(route: Route, parcel: Parcel) -> list[str]:
    assert route.key
    if split(route.key.field)[0] == "header":
        return []
    values = View(route, parcel).values(route.key.field)
    return [value.strip() for value in values[:10] if value and value.strip()]


def _basic_credentials(parcel: Parcel) -> bytes:
    scheme, _, encoded = parcel.headers.get("Authorization", "").strip().partition(" ")
    with suppress(ValueError):
        return base64.b64decode(encoded) if scheme.lower() == "basic" else b""
    return b""
