"""NHN Cloud's AlimTalk API v2.3, as its documentation describes it.

Success is stated in the body, whatever the status. A number's last digits choose its fate.
"""

import re
import threading
import time
import uuid
from datetime import datetime, timedelta, timezone
from typing import Any

SECRET_KEY = "simulated-secret"
TEMPLATE_CODE = "SURVEY"
KOREA = timezone(timedelta(hours=9))

INVALID_NUMBER = "9999"  # refused at once
NO_KAKAOTALK = "8888"  # reached by LMS instead
UNREACHABLE = "7777"  # both fail

Json = dict[str, Any]


def _answer(code: int, words: str, **rest: object) -> Json:
    header = {"resultCode": code, "resultMessage": words, "isSuccessful": code == 0}
    return {"header": header, **rest}


class Alimtalk:
    def __init__(self) -> None:
        self.messages: list[Json] = []
        self.key_seconds = 600.0  # how long an idempotency key is remembered
        self.delivery_seconds = 0.5
        self.listing_seconds = 0.0  # how long a new message stays out of the list
        self._keys: dict[str, float] = {}
        self._lock = threading.Lock()

    def send(self, secret: str, idempotency_key: str, request: Json) -> Json:
        if secret != SECRET_KEY:
            return _answer(-1001, "Invalid secretKey.")
        with self._lock:
            if time.monotonic() < self._keys.get(idempotency_key, 0):
                return _answer(-1005, "This idempotency key was used in the last 10 minutes.")
            if idempotency_key:
                self._keys[idempotency_key] = time.monotonic() + self.key_seconds
        if request["templateCode"] != TEMPLATE_CODE:
            return _answer(-3003, "Template does not exist.")

        request_id = uuid.uuid4().hex[:20]
        results = [
            self._accept(request_id, sequence, recipient)
            for sequence, recipient in enumerate(request["recipientList"], start=1)
        ]
        message = {"requestId": request_id, "sendResults": results}
        if all(result["resultCode"] for result in results):
            return _answer(-1031, "Every recipient failed.", message=message)
        return _answer(0, "SUCCESS", message=message)

    def search(self, secret: str, query: dict[str, str]) -> Json:
        if secret != SECRET_KEY:
            return _answer(-1001, "Invalid secretKey.")
        if "requestId" in query:
            found = [each for each in self.messages if each["requestId"] == query["requestId"]]
        elif {"startRequestDate", "endRequestDate"} <= query.keys():
            start, end = (_minute(query[f"{edge}RequestDate"]) for edge in ("start", "end"))
            if end - start > timedelta(days=30):
                return _answer(-4003, "The range is over a month.")
            found = [each for each in self.messages if start <= _minute(each["requestDate"]) <= end]
        else:
            return _answer(-4103, "Give requestId, or both request dates.")
        wanted = query.get("recipientGroupingKey")
        listed = [
            self.status_of(each)
            for each in found
            if wanted in (None, each["recipientGroupingKey"])
            and time.monotonic() - each["at"] >= self.listing_seconds
        ]
        page = {"messages": listed[:15], "totalCount": len(listed)}
        return _answer(0, "SUCCESS", messageSearchResultResponse=page)

    def status_of(self, message: Json) -> Json:
        steps = (time.monotonic() - message["at"]) // self.delivery_seconds
        number = message["recipientNo"]
        code, resend = None, "RSC02" if message["fallback"] else "RSC01"
        if steps and not number.endswith((NO_KAKAOTALK, UNREACHABLE)):
            code = "1000"
        elif steps:
            code = "3018"
            if message["fallback"]:
                final = "RSC05" if number.endswith(UNREACHABLE) else "RSC04"
                resend = "RSC03" if steps < 2 else final
        public = ("requestId", "recipientSeq", "recipientNo", "recipientGroupingKey", "requestDate")
        return {
            **{name: message[name] for name in public},
            "messageStatus": "COMPLETED",
            "resultCode": code,
            "resendStatus": resend,
        }

    def _accept(self, request_id: str, sequence: int, recipient: Json) -> Json:
        number = recipient["recipientNo"]
        known = {
            "recipientSeq": sequence,
            "recipientNo": number,
            "recipientGroupingKey": recipient.get("recipientGroupingKey"),
        }
        if number.endswith(INVALID_NUMBER) or not re.fullmatch(r"\d{8,15}", number):
            return {**known, "resultCode": -4019, "resultMessage": "Invalid recipient number."}
        self.messages.append(
            {
                **known,
                **recipient["templateParameter"],
                "requestId": request_id,
                "requestDate": f"{datetime.now(KOREA):%Y-%m-%d %H:%M}",
                "fallback": recipient.get("resendParameter", {}).get("isResend", False),
                "at": time.monotonic(),
            }
        )
        return {**known, "resultCode": 0, "resultMessage": "SUCCESS"}


def _minute(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=KOREA)
