"""One message to the hospital over MLLP, bounded in time and size, on a connection of its own."""

import asyncio
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from hl7.mllp import MLLPStreamWriter

from inbox.outbound import call_budget, http
from inbox.outbound.service import Unavailable
from legacy_adapter.formats.document import Dialect
from legacy_adapter.formats.opening import open_body
from legacy_adapter.mllp.frames import FrameReader
from legacy_adapter.refusal import Refusal

SCHEME = "mllp"
ANSWERS_ANOTHER = "Its ACK is for another message: MSA-2 is not our MSH-10."


def is_mllp(url: str) -> bool:
    return urlsplit(url).scheme == SCHEME


def exchange(url: str, message: bytes, control_id: str, charset: str) -> http.Reply:
    """The ACK of this message, whatever its code. Raises Unavailable if there is none."""
    timeout = call_budget.current().timeout
    others: list[bytes] = []

    async def converse() -> bytes:
        reader, writer = await _connect(url)
        try:
            writer.writeblock(message)
            while await reader.has_more():
                *_, frame = await reader.frames(2 * timeout)  # the whole call's limit comes first
                if frame.refusal:
                    raise _unreadable(frame.refusal)
                if answers(frame.body, control_id, charset):
                    return frame.body
                others[:] = [frame.body]  # a late one, perhaps, and ours may follow
        finally:
            writer.transport.abort()
        raise Unavailable(ANSWERS_ANOTHER if others else "It closed the connection without an ACK.")

    try:
        return http.Reply(200, httpx.Headers(), asyncio.run(asyncio.wait_for(converse(), timeout)))
    except TimeoutError:
        silence = f"It did not answer within {timeout:.3g} s."
        raise Unavailable(ANSWERS_ANOTHER if others else silence) from None
    except OSError as error:
        raise Unavailable(f"The connection broke ({type(error).__name__}).") from None


def control_id_of(message: bytes, charset: str) -> str:
    return _first("MSH-10", message, charset)


def answers(ack: bytes, control_id: str, charset: str) -> bool:
    """A receiver that could not read our header refuses without naming the message."""
    if answered := _first("MSA-2", ack, charset):
        return answered == control_id
    return _first("MSA-1", ack, charset).upper() in ("AE", "AR", "CE", "CR")


async def _connect(url: str) -> tuple[FrameReader, MLLPStreamWriter]:
    loop, address = asyncio.get_running_loop(), urlsplit(url)
    reader = FrameReader(settings.ENV.HTTP_MAX_REPLY_BYTES)
    try:
        transport, protocol = await loop.create_connection(
            lambda: asyncio.StreamReaderProtocol(reader), address.hostname or "", address.port or 0
        )
    except OSError as error:
        raise Unavailable(f"No connection could be made: {error}") from None
    return reader, MLLPStreamWriter(transport, protocol, reader, loop)


def _first(path: str, message: bytes, charset: str) -> str:
    try:
        document = open_body("hl7", message, "", charset, Dialect())
        return next(filter(None, document.values(path, document.root)), "").strip()
    except Refusal as refusal:
        raise _unreadable(refusal) from None


def _unreadable(refusal: Refusal) -> Unavailable:
    return Unavailable(f"Its answer cannot be read. {refusal.detail}")
