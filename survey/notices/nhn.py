"""NHN Cloud's AlimTalk API v2.3, with its fallback to LMS."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel

from inbox.outbound import http
from inbox.outbound.service import Unavailable
from survey.notices.provider import BadNumber, Delivery, Outgoing, Provider, Rejected, Repeated

KOREA = ZoneInfo("Asia/Seoul")
NAME_IF_UNKNOWN = "고객"  # the template needs a value for each of its variables
REPEATED_KEY, INVALID_NUMBER, SYSTEM_ERROR = -1005, -4019, -9999
# Our own words, since the provider's message may quote what it was sent.
TO_MEND = {
    -1000: "ALIMTALK_APP_KEY is wrong",
    -1001: "ALIMTALK_SECRET_KEY is wrong",
    -2017: "ALIMTALK_SENDER_KEY names no sender profile",
    -2502: "the sender profile has no LMS fallback; set one up, or ALIMTALK_LMS_FALLBACK=false",
    -3003: "ALIMTALK_TEMPLATE_CODE names no template",
    -3004: "the template's variables are not name, title and url",
    -3005: "the template is not approved",
}


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class _Result(_Part):
    result_code: int


class _Header(_Result):
    is_successful: bool


class _Sent(_Part):
    request_id: str | None = None
    send_results: list[_Result] | None = None


class _Listed(_Part):
    request_id: str
    recipient_grouping_key: str | None = None
    message_status: str | None = None
    result_code: str | None = Field(None, pattern=r"^[\w-]{0,20}$")
    resend_status: str | None = None


class _Page(_Part):
    messages: list[_Listed] | None = None


class _Answer(_Part):
    header: _Header
    message: _Sent | None = None
    message_search_result_response: _Page | None = None


ANSWER = TypeAdapter(_Answer)


class NhnAlimtalk(Provider):
    def __init__(self) -> None:
        host = urlsplit(settings.ENV.ALIMTALK_URL).hostname
        self.is_local = host in ("localhost", "127.0.0.1", "::1")

    def faults(self) -> Iterator[tuple[str, str]]:
        for part in ("URL", "APP_KEY", "SECRET_KEY", "SENDER_KEY", "TEMPLATE_CODE"):
            if not getattr(settings.ENV, f"ALIMTALK_{part}"):
                yield f"ALIMTALK_{part}", "AlimTalk needs it, and it is not set"

    def send(self, notice: Outgoing) -> str:
        env = settings.ENV
        recipient: dict[str, Any] = {
            "recipientNo": notice.phone.replace("+82", "0").lstrip("+"),
            "recipientGroupingKey": notice.id,
            "templateParameter": {
                "name": notice.name or NAME_IF_UNKNOWN,
                "title": notice.title,
                "url": notice.url,
            },
            "resendParameter": {"isResend": env.ALIMTALK_LMS_FALLBACK},
        }
        if env.ALIMTALK_LMS_FALLBACK:
            # LMS reaches Korean numbers only.
            is_korean = notice.phone.startswith("+82")
            recipient["resendParameter"]["resendType"] = "LMS" if is_korean else "SMS"
        answer = self._ask(
            "POST",
            {"X-NC-API-IDEMPOTENCY-KEY": notice.idempotency_key},
            json={
                "senderKey": env.ALIMTALK_SENDER_KEY,
                "templateCode": env.ALIMTALK_TEMPLATE_CODE,
                "recipientList": [recipient],
            },
        )
        # The recipient's own result says more than the header's "all recipients failed".
        sent = answer.message or _Sent()
        for result in sent.send_results or []:
            _raise_for(result.result_code)
        _require_success(answer.header)
        if not (sent.request_id and sent.send_results):
            raise Unavailable("Its answer states success, but gives no result for the recipient.")
        return sent.request_id

    def find(self, notice_id: str, since: datetime) -> str | None:
        # A day's margin for clocks and zones, within the 30 days that one search may span.
        start = since - timedelta(days=1)
        end = min(timezone.now() + timedelta(days=1), start + timedelta(days=30))
        listed = self._list(
            recipientGroupingKey=notice_id,
            startRequestDate=f"{start.astimezone(KOREA):%Y-%m-%d %H:%M}",
            endRequestDate=f"{end.astimezone(KOREA):%Y-%m-%d %H:%M}",
        )
        ours = (each.request_id for each in listed if each.recipient_grouping_key == notice_id)
        return next(ours, None)

    def delivery(self, receipt: str) -> Delivery | None:
        message = next(iter(self._list(requestId=receipt)), None)
        if message is None:
            return None
        if message.result_code in ("1000", "MRC01"):
            return Delivery(True, "Delivered by AlimTalk.")
        failure = f"AlimTalk failed ({message.result_code or 'not sent'})"
        if message.resend_status == "RSC04":
            return Delivery(True, f"{failure}; delivered by LMS.")
        if message.resend_status == "RSC05":
            return Delivery(False, f"{failure}, and so did LMS.")
        has_failed = message.result_code or message.message_status in ("FAILED", "CANCEL")
        lms_to_come = message.resend_status in ("RSC02", "RSC03")
        if has_failed and (not lms_to_come or message.message_status == "CANCEL"):
            return Delivery(False, f"{failure}, and no LMS was sent.")
        return None

    def _list(self, **query: str) -> list[_Listed]:
        answer = self._ask("GET", {}, params=query)
        _require_success(answer.header)
        if answer.message_search_result_response is None:
            raise Unavailable("Its answer states success, but holds no list.")
        return answer.message_search_result_response.messages or []

    def _ask(self, method: str, headers: dict[str, str], **content: Any) -> _Answer:
        env = settings.ENV
        url = f"{env.ALIMTALK_URL}/alimtalk/v2.3/appkeys/{quote(env.ALIMTALK_APP_KEY)}/messages"
        headers |= {
            "X-Secret-Key": env.ALIMTALK_SECRET_KEY,
            "Content-Type": "application/json;charset=UTF-8",
        }
        reply = http.exchange(method, url, headers, **content)
        try:
            return reply.read(ANSWER)  # the body decides, whatever the status
        except Unavailable:
            reply.require_success("The notice provider refused the request")
            raise


def _require_success(header: _Header) -> None:
    if not header.is_successful:
        _raise_for(header.result_code or SYSTEM_ERROR)


def _raise_for(code: int) -> None:
    if code == INVALID_NUMBER:
        raise BadNumber("The provider found the number invalid")
    if code == REPEATED_KEY:
        raise Repeated("The provider has seen this notice before")
    if code == SYSTEM_ERROR:
        raise Unavailable(f"It reports a system error ({code}).")
    if code:
        hint = TO_MEND.get(code, "see its list of error codes")
        raise Rejected(f"The notice provider refused with code {code}: {hint}")
