"""One message to the hospital over MLLP, bounded in time and size, on a connection of its own."""

import asyncio
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from inbox.background import interleaving
from inbox.outbound import call_budget, http
from inbox.outbound.service import Unavailable
from inbox.phrases import phrase
from legacy_adapter.formats.hl7.frames import FrameStream
from legacy_adapter.formats.hl7.header import Header
from legacy_adapter.profile.calls import Call
from legacy_adapter.profile.paths import Parcel, View
from legacy_adapter.refusal import Refusal

ANSWERS_ANOTHER = phrase("Its ACK is for another message: MSA-2 is not our MSH-10.")


def is_mllp(url: str) -> bool:
    return urlsplit(url).scheme == "mllp"


def exchange(url: str, call: Call, message: bytes) -> http.Reply:
    """Send the message and give its ACK, whatever the code. Raises Unavailable if none comes."""
    timeout = call_budget.current().timeout
    ack = interleaving.wait_in_thread(lambda: asyncio.run(_exchange(url, call, message, timeout)))
    return http.Reply(200, httpx.Headers(), ack)


async def _exchange(url: str, call: Call, message: bytes, timeout: float) -> bytes:
    saw_another_ack = False
    try:
        async with asyncio.timeout(timeout):
            stream = await _connect(url)
            try:
                stream.write(message)
                while await stream.has_more():
                    frames = await stream.read_frames(2 * timeout)  # the call's limit comes first
                    if frames[-1].refusal:
                        raise frames[-1].refusal
                    if _is_ack_of(call, message, frames[-1].body):
                        return frames[-1].body
                    saw_another_ack = True  # a late one, perhaps, and ours may follow
            finally:
                stream.writer.transport.abort()
        detail = phrase("It closed the connection without an ACK.")
    except Refusal as refusal:
        raise unreadable(refusal) from None
    except TimeoutError:
        detail = phrase("It did not answer within {seconds} s.", seconds=f"{timeout:.3g}")
    except OSError as error:
        detail = phrase("The connection broke ({error}).", error=type(error).__name__)
        raise Unavailable(detail) from None
    raise Unavailable(ANSWERS_ANOTHER if saw_another_ack else detail)


def require_own_ack(call: Call, message: bytes, answer: View) -> None:
    """A success counts only if its ACK names our message. This holds over HTTP too."""
    if answer.first("MSA-2") != _control_id(call, message):
        raise Unavailable(ANSWERS_ANOTHER)


def unreadable(refusal: Refusal) -> Unavailable:
    return Unavailable(phrase("Its answer cannot be read. {detail}", detail=refusal.detail))


def _is_ack_of(call: Call, message: bytes, ack: bytes) -> bool:
    """A receiver that could not read our header refuses without naming the message."""
    answer = View(call.answer, Parcel(ack))
    if answered := answer.first("MSA-2"):
        return answered == _control_id(call, message)
    return answer.first("MSA-1").upper() in ("AE", "AR", "CE", "CR")


def _control_id(call: Call, message: bytes) -> str:
    header = Header.read(message, call.charset)
    return header.delimiters.unescaped(header.field(10), call.charset).strip()


async def _connect(url: str) -> FrameStream:
    address = urlsplit(url)
    try:
        reader, writer = await asyncio.open_connection(address.hostname or "", address.port or 0)
    except OSError as error:
        raise Unavailable(phrase("No connection could be made: {error}", error=error)) from None
    return FrameStream(reader, writer, settings.ENV.HTTP_MAX_REPLY_BYTES)
