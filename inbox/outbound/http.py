"""One HTTP exchange, bounded in time and size. Call it inside `Service.call`."""

import json
import os
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache, partial
from typing import TypeVar

import httpx
from django.conf import settings
from pydantic import TypeAdapter, ValidationError

from inbox.background import interleaving
from inbox.errors import Failure
from inbox.outbound import call_budget
from inbox.outbound.service import Unavailable
from inbox.phrases import phrase
from inbox.telemetry import tracing
from inbox.text.charsets import decode

Shape = TypeVar("Shape")

# Besides 5xx. A token that expired or a quota that ran out is no fault of the message.
OUTAGE_STATUSES = {401, 403, 408, 429}
LONGEST_RETRY_AFTER = 3600


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes

    def require_success(self, cause: str) -> None:
        """Raise unless the call succeeded. `cause` is for a refusal of this one message."""
        if self.status >= 500 or self.status in OUTAGE_STATUSES:
            raise Unavailable(
                self._status_in_words, self.retry_after, for_everyone=self.status in (429, 503)
            )
        if 300 <= self.status < 400:
            raise Unavailable(
                phrase("It answered HTTP {code}, a redirect. Check its address.", code=self.status)
            )
        if self.status >= 400:
            raise Failure(cause, self._status_in_words, quoted=self.text)
        if self.body.lstrip()[:9].lower().startswith((b"<!doctype", b"<html")):
            raise Unavailable(
                phrase("It answered HTTP {code} with an HTML page.", code=self.status)
            )

    def read(self, shape: TypeAdapter[Shape], usual_charset: str = "utf-8") -> Shape:
        charset = self.declared_charset or usual_charset
        try:
            return validate_shape(json.loads(decode(self.body, charset), strict=False), shape)
        except (LookupError, UnicodeDecodeError):
            raise Unavailable(
                phrase("Its answer cannot be read as {charset}.", charset=charset)
            ) from None
        except (ValueError, RecursionError):
            raise Unavailable(phrase("Its answer is not JSON.")) from None

    @property
    def text(self) -> str:
        return httpx.Response(self.status, headers=self._content_type, content=self.body).text

    @property
    def declared_charset(self) -> str | None:
        return _charset_in(self.headers.get("Content-Type", ""))

    @property
    def _status_in_words(self) -> str:
        return phrase("It answered HTTP {code}.", code=self.status)

    @property
    def _content_type(self) -> dict[str, str]:
        return {"Content-Type": self.headers.get("Content-Type", "")}

    @property
    def retry_after(self) -> float:
        asked = self.headers.get("Retry-After", "").strip()
        try:
            if asked.isdecimal():
                return min(int(asked), LONGEST_RETRY_AFTER)
            wait = parsedate_to_datetime(asked) - datetime.now(UTC)
            return max(0, min(wait.total_seconds(), LONGEST_RETRY_AFTER))
        except (TypeError, ValueError):
            return 0


@lru_cache(maxsize=64)
def _charset_in(content_type: str) -> str | None:
    """Cached, since each answer of a service has the same header, and httpx is slow to read it."""
    return httpx.Response(200, headers={"Content-Type": content_type}).charset_encoding


def validate_shape(answer: object, shape: TypeAdapter[Shape]) -> Shape:
    """Check an answer's shape. A wrong shape is the service's fault, and not the message's."""
    try:
        return shape.validate_python(answer)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or phrase("the whole answer")
        raise Unavailable(
            phrase(
                "Its answer has the wrong shape: {place}: {fault}.", place=place, fault=fault["msg"]
            )
        ) from None


def exchange(
    method: str,
    url: str,
    headers: Mapping[str, str],
    *,
    json: object = None,
    params: Mapping[str, str] | None = None,
    content: bytes | None = None,
) -> Reply:
    """Return the reply whatever its status, or raise Unavailable if no reply comes."""
    client = _client(os.getpid())  # before the clock starts: the first is slow to set up
    timeout = call_budget.current().timeout
    if traceparent := tracing.traceparent():
        headers = {**headers, "traceparent": traceparent}
    streaming = client.stream(
        method, url, headers=headers, json=json, params=params, content=content, timeout=timeout
    )
    return interleaving.wait_in_thread(partial(_read_reply, streaming, timeout))


def _read_reply(streaming: AbstractContextManager[httpx.Response], timeout: float) -> Reply:
    deadline = time.monotonic() + timeout
    limit = settings.ENV.HTTP_MAX_REPLY_BYTES
    body = bytearray()
    # httpx's own error texts are left out: they may quote the address, and so a key.
    try:
        with streaming as response:
            for chunk in response.iter_raw():
                body += chunk
                if len(body) > limit:
                    raise Unavailable(phrase("Its answer is over {limit} bytes.", limit=limit))
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The answer trickles.")
    except httpx.TimeoutException:
        raise Unavailable(
            phrase("It did not answer within {seconds} s.", seconds=f"{timeout:.3g}")
        ) from None
    except httpx.ConnectError as error:
        raise Unavailable(phrase("No connection could be made: {error}", error=error)) from None
    except httpx.HTTPError as error:
        raise Unavailable(
            phrase("The connection broke ({error}).", error=type(error).__name__)
        ) from None
    return Reply(response.status_code, response.headers, bytes(body))


@cache
def _client(pid: int) -> httpx.Client:
    """Keep a client for each process, since a fork must not share its parent's connections."""
    # Uncompressed, so that the cap on a reply's size means what it says.
    headers = {"Accept-Encoding": "identity", "User-Agent": "survey-inbox"}
    unlimited = httpx.Limits()  # the topics' own limits on calls bound the connections
    return httpx.Client(headers=headers, limits=unlimited)
