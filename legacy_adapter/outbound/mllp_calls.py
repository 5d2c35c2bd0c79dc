"""One message to the hospital over MLLP, bounded in time and size, on a connection of its own."""

import asyncio
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from hl7.mllp import MLLPStreamWriter

from inbox.background import interleaving
from inbox.outbound import call_budget, http
from inbox.outbound.service import Unavailable
from inbox.phrases import phrase
from legacy_adapter.formats.hl7.frames import FrameReader
from legacy_adapter.formats.hl7.header import Header
from legacy_adapter.profile.calls import Call
from legacy_adapter.profile.paths import Parcel, View
from legacy_adapter.refusal import Refusal

ANSWERS_ANOTHER = phrase("Its ACK is for another message: MSA-2 is not our MSH-10.")


def is_mllp(url: str) -> bool:
    return urlsplit(url).scheme == "mllp"


def exchange(url: str, call: Call, message: bytes) -> http.Reply:
    """The ACK of this message, whatever its code. Raises Unavailable if there is none."""
    timeout = call_budget.current().timeout
    saw_another = False

    async def converse() -> bytes:
        nonlocal saw_another
        reader, writer = await _connect(url)
        try:
            writer.writeblock(message)
            while await reader.has_more():
                *_, frame = await reader.frames(2 * timeout)  # the whole call's limit comes first
                if frame.refusal:
                    raise unreadable(frame.refusal)
                if _answers(call, message, frame.body):
                    return frame.body
                saw_another = True  # a late one, perhaps, and ours may follow
        finally:
            writer.transport.abort()
        raise Unavailable(
            ANSWERS_ANOTHER if saw_another else phrase("It closed the connection without an ACK.")
        )

    try:
        ack = interleaving.aside(lambda: asyncio.run(asyncio.wait_for(converse(), timeout)))
        return http.Reply(200, httpx.Headers(), ack)
    except TimeoutError:
        silence = phrase("It did not answer within {seconds} s.", seconds=f"{timeout:.3g}")
        raise Unavailable(ANSWERS_ANOTHER if saw_another else silence) from None
    except OSError as error:
        detail = phrase("The connection broke ({error}).", error=type(error).__name__)
        raise Unavailable(detail) from None


def require_own_ack(call: Call, message: bytes, answer: View) -> None:
    """For a success, also over HTTP."""
    if answer.first("MSA-2") != _control_id(call, message):
        raise Unavailable(ANSWERS_ANOTHER)


def unreadable(refusal: Refusal) -> Unavailable:
    """For any answer, also over HTTP."""
    return Unavailable(phrase("Its answer cannot be read. {detail}", detail=refusal.detail))


def _answers(call: Call, message: bytes, ack: bytes) -> bool:
    """A receiver that could not read our header refuses without naming the message."""
    if answered := _in_ack(call, ack, "MSA-2"):
        return answered == _control_id(call, message)
    return _in_ack(call, ack, "MSA-1").upper() in ("AE", "AR", "CE", "CR")


def _control_id(call: Call, message: bytes) -> str:
    header = Header.read(message, call.charset)
    return header.delimiters.unescaped(header.field(10), call.charset).strip()


async def _connect(url: str) -> tuple[FrameReader, MLLPStreamWriter]:
    loop, address = asyncio.get_running_loop(), urlsplit(url)
    reader = FrameReader(settings.ENV.HTTP_MAX_REPLY_BYTES)
    try:
        transport, protocol = await loop.create_connection(
            lambda: asyncio.StreamReaderProtocol(reader), address.hostname or "", address.port or 0
        )
    except OSError as error:
        raise Unavailable(phrase("No connection could be made: {error}", error=error)) from None
    return reader, MLLPStreamWriter(transport, protocol, reader, loop)


def _in_ack(call: Call, ack: bytes, path: str) -> str:
    try:
        return View(call.answer, Parcel(ack)).first(path)
    except Refusal as refusal:
        raise unreadable(refusal) from None
