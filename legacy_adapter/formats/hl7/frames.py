"""Frames from a stream: python-hl7's reader, mended for what real senders do."""

import asyncio
import re
from typing import NamedTuple

from hl7.mllp import InvalidBlockError, MLLPStreamReader
from hl7.mllp.streams import START_BLOCK

from inbox.phrases import phrase
from legacy_adapter.formats.hl7.header import HEAD_BYTES
from legacy_adapter.refusal import Refusal, too_large

BEGINNING = re.compile(rb"\x0b|MSH\|")  # a message outside a frame is answered, not skipped


class Frame(NamedTuple):
    body: bytes  # of a frame that is refused, only the beginning
    refusal: Refusal | None = None
    is_abandoned: bool = False  # its sender began another, and waits for no answer to this one


class FrameReader(MLLPStreamReader):  # type: ignore[misc]
    def __init__(self, max_bytes: int) -> None:
        super().__init__()
        self.limit_to(max_bytes)
        self._head = b""

    def limit_to(self, max_bytes: int) -> None:
        self._max_bytes, self._limit = max_bytes, len(START_BLOCK) + max_bytes

    @property
    def held_bytes(self) -> int:
        return len(self._buffer)

    def feed_data(self, data: bytes) -> None:
        """We may end the stream before its sender does."""
        if not self._eof:
            super().feed_data(data)

    async def has_more(self) -> bool:
        """Waits for a frame to begin, and drops what stands before it, such as a newline."""
        while not (beginning := BEGINNING.search(self._buffer)):
            del self._buffer[: -len("MSH")]
            if self._eof or self.exception():
                return False
            await self._wait_for_data("has_more")
        del self._buffer[: beginning.start()]
        return True

    async def frames(self, seconds: float) -> list[Frame]:
        """The frame that has begun, after the one that its sender abandoned for it, if any."""
        try:
            async with asyncio.timeout(seconds):
                block = await self.readblock()
        except TimeoutError:
            detail = phrase("The frame did not end within {seconds} s.", seconds=f"{seconds:g}")
            return self._last(Refusal("too_slow", detail))
        except (asyncio.IncompleteReadError, OSError):
            return self._last(_broken_off())
        except Refusal as refusal:  # given to `set_exception`
            return self._last(refusal)
        except InvalidBlockError:
            return self._last(
                Refusal("bad_hl7", phrase("The frame does not begin with the byte 0x0B."))
            )
        except ValueError:  # the rest of the frame is dropped by `has_more`
            return [Frame(self._head, too_large(self._max_bytes))]
        abandoned, _, body = block.rpartition(START_BLOCK)
        if abandoned := abandoned.strip():
            return [Frame(abandoned[:HEAD_BYTES], _broken_off(), is_abandoned=True), Frame(body)]
        return [Frame(body)]

    async def readuntil(self, separator: bytes) -> bytes:
        """Keeps the frame's header for its refusal, since `readblock` throws a bad one away."""
        seen = self._buffer
        try:
            seen = await super().readuntil(separator)
            return bytes(seen)
        except asyncio.IncompleteReadError as error:
            seen = error.partial
            raise
        finally:
            self._head = bytes(seen[:HEAD_BYTES]).lstrip(START_BLOCK)

    def _last(self, refusal: Refusal) -> list[Frame]:
        """Nothing tells where the next frame would begin."""
        self._buffer.clear()
        self.feed_eof()
        return [Frame(self._head, refusal)]


def _broken_off() -> Refusal:
    return Refusal("incomplete_body", phrase("The frame was broken off before its end."))
