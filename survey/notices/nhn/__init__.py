"""NHN Cloud's AlimTalk API v2.3, with its fallback to LMS."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import timezone

from inbox.errors import Failure
from inbox.outbound import http
from inbox.outbound.service import Unavailable
from inbox.phrases import coded, phrase
from survey.notices.nhn import codes, content
from survey.notices.nhn.answers import ANSWER, Answer, Listed
from survey.notices.nhn.codes import failure_for
from survey.notices.provider import Delivery, Outgoing, Provider, Rejected

logger = logging.getLogger(__name__)

REQUEST_REFUSED = coded("notice_request_refused", "The notice provider refused the request")

KOREA = ZoneInfo("Asia/Seoul")
LISTED_FOR = timedelta(days=90)
LONGEST_PERIOD = timedelta(days=30)
LARGEST_PAGE = "1000"
WAVE_PAGE = "200"  # an entry quotes up to 1,300 Korean letters, and the page must fit in 1 MB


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
        recipient = {
            "recipientNo": notice.phone.replace("+82", "0").lstrip("+"),
            "recipientGroupingKey": notice.id,
            "templateParameter": content.variables(notice),
            "resendParameter": content.fallback(notice),
        }
        own_template = env.ALIMTALK_REMINDER_TEMPLATE_CODE if notice.is_reminder else ""
        answer = self._ask(
            "POST",
            {"X-NC-API-IDEMPOTENCY-KEY": notice.idempotency_key},
            json={
                "senderKey": env.ALIMTALK_SENDER_KEY,
                "templateCode": own_template or env.ALIMTALK_TEMPLATE_CODE,
                "senderGroupingKey": notice.wave or None,
                "recipientList": [recipient],
            },
        )
        if not answer.header.is_successful:
            raise self._refusal(answer.code)
        if not (answer.message and answer.message.request_id):
            raise Unavailable(phrase("Its answer states success, but gives no request id."))
        if answer.code:
            hint = codes.hint_for(answer.code)
            logger.warning("Only the fallback can go, after code %s: %s", answer.code, hint)
        return answer.message.request_id

    def find(self, notice_id: str, since: datetime) -> str | None:
        for period in _search_periods(since):
            for each in self._list(recipientGroupingKey=notice_id, pageSize=LARGEST_PAGE, **period):
                # Each refused try is listed too.
                if each.recipient_grouping_key == notice_id and each.took_effect:
                    return each.request_id
        return None

    def delivery(self, receipt: str) -> Delivery | None:
        return next((each.delivery for each in self._list(requestId=receipt)), None)

    def deliveries(self, wave: str, since: datetime, page: int) -> dict[str, Delivery | None]:
        paging = {"pageNum": str(page), "pageSize": WAVE_PAGE}
        listed = self._list(senderGroupingKey=wave, **paging, **next(_search_periods(since)))
        return {each.request_id: each.delivery for each in listed}

    def _refusal(self, code: int) -> Failure:
        failure = failure_for(code)
        # NHN's list of codes no longer has one for the daily limit, so any unknown one may be it.
        is_unknown = type(failure) is Rejected and code not in codes.TO_MEND
        if is_unknown and self._has_reached_limit():
            return failure_for(codes.OVER_DAILY_LIMIT)
        return failure

    def _has_reached_limit(self) -> bool:
        profile = f"senders/{quote(settings.ENV.ALIMTALK_SENDER_KEY, safe='')}"
        try:
            return self._ask("GET", {}, profile).shows_limit_reached
        except Failure:
            return False

    def _list(self, **query: str) -> list[Listed]:
        answer = self._ask("GET", {}, params=query)
        if answer.code:
            raise failure_for(answer.code)
        page = answer.message_search_result_response  # NHN's guide lets a success have none
        return page.messages if page and page.messages else []

    def _ask(
        self, method: str, headers: dict[str, str], path: str = "messages", **options: Any
    ) -> Answer:
        env = settings.ENV
        url = f"{env.ALIMTALK_URL}/alimtalk/v2.3/appkeys/{quote(env.ALIMTALK_APP_KEY)}/{path}"
        headers |= {
            "X-Secret-Key": env.ALIMTALK_SECRET_KEY,
            "Content-Type": "application/json;charset=UTF-8",
        }
        reply = http.exchange(method, url, headers, **options)
        try:
            return reply.read(ANSWER)  # the body decides, whatever the status
        except Unavailable:
            reply.require_success(REQUEST_REFUSED())
            raise


def _search_periods(since: datetime) -> Iterator[dict[str, str]]:
    """The dates to search up to now, in pieces that NHN takes, with a day's margin for clocks."""
    now, margin = timezone.now(), timedelta(days=1)
    start = max(min(since, now) - margin, now - LISTED_FOR)
    while start < now + margin:
        end = min(now + margin, start + LONGEST_PERIOD)
        yield {
            "startRequestDate": f"{start.astimezone(KOREA):%Y-%m-%d %H:%M}",
            "endRequestDate": f"{end.astimezone(KOREA):%Y-%m-%d %H:%M}",
        }
        start = end
