"""Reading a request's body without a thread, within limits of time and memory."""

import asyncio
import io
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self

from django.conf import settings

from inbox.phrases import phrase
from legacy_adapter.refusal import Refusal, too_large
from standalone.web.lanes import Lane

Receive = Callable[[], Awaitable[Mapping[str, Any]]]

LANE_BYTES = 64 * 2**20
# Up to this size a body is always taken, so that large stalled bodies keep no usual request out.
SMALL_BYTES = 16 * 2**10


def busy() -> Refusal:
    return Refusal("unavailable", phrase("The server is busy. Please send it again."))


class Body(io.BytesIO):
    """A request's body. It counts against its lane's memory until the `with` block ends."""

    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self.size = 0

    def __exit__(self, *_: object) -> None:
        self._lane.held_bytes -= self.size
        self.close()

    async def fill(self, receive: Receive, length: int | None) -> Self:
        """Receive the body to its end, or raise a Refusal. A chunked body has no `length`."""
        self._require_within_limit(length or 0)
        seconds = settings.ENV.WEB_READ_SECONDS
        try:
            async with asyncio.timeout(seconds):
                while self.size != length:
                    event = await receive()
                    self._add(event)
                    if not event["more_body"]:
                        break
        except TimeoutError:
            detail = phrase(
                "The body did not arrive within {seconds} s. Please send it again.",
                seconds=f"{seconds:g}",
            )
            raise Refusal("too_slow", detail) from None
        self.seek(0)
        return self

    def _add(self, event: Mapping[str, Any]) -> None:
        if event["type"] == "http.disconnect":
            raise Refusal("incomplete_body", phrase("The body broke off before its end."))
        size = self.size + len(event["body"])
        self._require_within_limit(size)
        if size > SMALL_BYTES and self._lane.held_bytes + len(event["body"]) > LANE_BYTES:
            raise busy()
        self._lane.held_bytes += self.write(event["body"])
        self.size = size

    def _require_within_limit(self, size: int) -> None:
        if size > self._lane.max_body_bytes:
            raise too_large(self._lane.max_body_bytes)


class RefusedBody(io.BytesIO):
    """Stands in for a body that could not be taken. Reading it raises the refusal."""

    size = 1  # Django does not read what is declared empty

    def __init__(self, refusal: Refusal) -> None:
        self._refusal = refusal

    def read(self, size: int | None = -1) -> bytes:
        raise self._refusal
