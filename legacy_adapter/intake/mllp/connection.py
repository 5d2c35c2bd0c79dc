"""One sender's connection. Its messages are stored and answered one at a time, in their order."""

import asyncio
import time
from concurrent.futures import Executor
from contextlib import suppress

from django.conf import settings
from django.db import close_old_connections
from hl7.mllp import MLLPStreamWriter
from opentelemetry.trace import SpanKind

from inbox.access import client_address
from inbox.telemetry import tracing
from legacy_adapter import profile
from legacy_adapter.formats.hl7.frames import Frame, FrameReader
from legacy_adapter.formats.hl7.header import HEAD_BYTES
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.intake.mllp import acks
from legacy_adapter.intake.mllp.acks import Ack
from legacy_adapter.intake.receiving import Reception
from legacy_adapter.profile.paths import Parcel
from legacy_adapter.refusal import Refusal

RETRY_SECONDS = 1


class Connection:
    def __init__(self, reader: FrameReader, writer: MLLPStreamWriter, threads: Executor) -> None:
        self.reader = reader
        self._writer = writer
        self._threads = threads
        host, *_ = writer.get_extra_info("peername") or [""]
        self._address = client_address.plain(host)
        networks = settings.ENV.INTAKE_ALLOWED_NETWORKS
        self._is_admitted = client_address.is_within(self._address, networks)
        self.is_known = self._is_admitted  # or it has shown the key
        self.idle_since: float | None = time.monotonic()  # None: it has a message in hand
        if not self._is_admitted and not any(each.key for each in profile.current().routes_at("")):
            reader.limit_to(HEAD_BYTES)  # enough to word its rejection

    async def serve(self) -> None:
        patience = settings.ENV.WEB_READ_SECONDS
        self._writer.transport.set_write_buffer_limits(0)
        with suppress(OSError, Refusal):  # the sender has gone, reads no ACKs, or was turned away
            while await self.reader.has_more():
                for frame in await self.reader.frames(patience):
                    self.idle_since = None
                    reception, answers = await self._take(frame)
                    self.idle_since = time.monotonic()
                    for ack in answers:
                        self._writer.writeblock(ack.body)
                    async with asyncio.timeout(patience):
                        await self._writer.drain()
                    if reception.refusal and reception.refusal.code == "bad_key":
                        return
                    self.is_known |= reception.refusal is None
                    del frame, reception  # or an idle connection would hold its last message

    def finish(self) -> None:
        """It ends once the frames that have arrived are answered."""
        self.reader.feed_eof()

    def close(self) -> None:
        self._writer.transport.abort()  # the kernel still sends what it has been given

    async def _take(self, frame: Frame) -> tuple[Reception, list[Ack]]:
        loop = asyncio.get_running_loop()
        while True:
            reception, answers = await loop.run_in_executor(self._threads, self._receive, frame)
            refusal = reception.refusal
            could_not_store = refusal and refusal.code == "unavailable" and not frame.refusal
            if not (could_not_store and acks.is_never_answered(reception)):
                return reception, answers
            await asyncio.sleep(RETRY_SECONDS)  # nothing would make its sender send it again

    def _receive(self, frame: Frame) -> tuple[Reception, list[Ack]]:
        started = time.monotonic()
        close_old_connections()
        with tracing.span("intake", kind=SpanKind.SERVER) as span:
            arrival = Arrival(Parcel(frame.body), self._is_admitted, frame.refusal, self._address)
            reception = receiving.receive(profile.current().routes_at(""), arrival)
            answers = [] if frame.is_abandoned else acks.acks_for(reception)
            status = answers[0].code if answers else "none"
            span.set_attribute("hl7.ack", status)
        receiving.count(reception, status, started)
        return reception, answers
