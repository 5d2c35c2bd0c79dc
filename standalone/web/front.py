"""The ASGI application: it does all the waiting for clients, and leaves the rest to the lanes."""

import asyncio
import io
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any
from wsgiref.types import WSGIApplication

from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpResponse
from django.utils import translation

from inbox.console.language import is_for_the_console
from inbox.phrases import worded
from legacy_adapter.intake.http import errors
from legacy_adapter.profile.answers import http_status_for
from legacy_adapter.refusal import Refusal
from standalone.web import wsgi
from standalone.web.body import Body, Receive, RefusedBody, busy
from standalone.web.lanes import Lane, Lanes
from survey.page import closed_pages

Send = Callable[[dict[str, Any]], Awaitable[None]]

logger = logging.getLogger(__name__)


class Front:
    def __init__(self, application: WSGIApplication, lanes: Lanes) -> None:
        self._application = application
        self._lanes = lanes

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        lane = self._lanes.choose(scope["path"])
        try:
            with Body(lane) as body:
                given = await self._read(body, lane, scope, receive)
                if lane.is_full:
                    raise busy()
                call = wsgi.Call(self._application, wsgi.build_environ(scope, given, given.size))
                part = await lane.run(call.first_part)
            await send(_start_event(call.status, call.headers))
            await send(_body_event(part, is_last=call.is_over))
            if not call.is_over:
                await _stream(call, lane, receive, send)
        except Refusal as refusal:
            answer = self._answer_to(refusal, lane, scope)
            await send(_start_event(answer.status_code, [*answer.items(), ("Connection", "close")]))
            await send(_body_event(answer.content, is_last=True))
        except Exception:  # granian would log the exception's words, which may quote a patient
            logger.exception("An answer broke off")

    async def _read(
        self, body: Body, lane: Lane, scope: Mapping[str, Any], receive: Receive
    ) -> Body | RefusedBody:
        headers = dict(scope["headers"])
        length = None if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))
        try:
            return await body.fill(receive, length)
        except Refusal as refusal:
            if lane is not self._lanes.hospital:
                raise
            return RefusedBody(refusal)  # intake checks the key first, and counts its refusals

    def _answer_to(self, refusal: Refusal, lane: Lane, scope: Mapping[str, Any]) -> HttpResponse:
        if lane is self._lanes.hospital:
            return errors.answer_to(refusal, scope["path"])
        request = WSGIRequest(wsgi.build_environ(scope, io.BytesIO(), 0))
        if lane is self._lanes.patients:
            return closed_pages.refusal(request, http_status_for(refusal))
        is_console = is_for_the_console(request)
        language = translation.get_language_from_request(request) if is_console else None
        with translation.override(language):
            words = worded(refusal.detail)
        return HttpResponse(words, "text/plain; charset=utf-8", http_status_for(refusal))


async def _stream(call: wsgi.Call, lane: Lane, receive: Receive, send: Send) -> None:
    """Send the rest of an answer as fast as the client reads it, until the client has gone."""
    # `send` does not tell that the client has gone. Only `receive` does.
    gone = asyncio.create_task(_wait_for_disconnect(receive))
    try:
        while not call.is_over and not gone.done():
            part = await lane.run(call.next_part)
            await send(_body_event(part, is_last=call.is_over))
    finally:
        gone.cancel()
        if not call.is_over:
            await lane.run(call.close)


async def _wait_for_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _start_event(status: int, headers: Iterable[tuple[str, str]]) -> dict[str, Any]:
    lines = [(name.encode(), value.strip().encode()) for name, value in headers]
    return {"type": "http.response.start", "status": status, "headers": lines}


def _body_event(content: bytes, is_last: bool) -> dict[str, Any]:
    return {"type": "http.response.body", "body": content, "more_body": not is_last}
