"""NHN Cloud's AlimTalk API v2.3, as its documentation describes it.

Success is stated in the body, whatever the HTTP status. A phone number's last digits choose what
becomes of its message. So does `code`: a result code of the API or, from 1000 up, of a delivery.
"""

import re
import threading
import time
import uuid
from datetime import datetime, timedelta, timezone
from typing import Any

from simulator.sender_profile import SenderProfile, fill_template

Json = dict[str, Any]

SECRET_KEY = "simulated-secret"
KOREA = timezone(timedelta(hours=9))

INVALID_NUMBER = "9999"  # refused at once
NO_KAKAOTALK = "8888"  # reached by LMS instead
UNREACHABLE = "7777"  # both fail
ARRIVED, NOT_A_USER = "1000", "3018"
LONGEST_TEXT_BYTES = {"SMS": 90, "LMS": 2000}
FIRST_DELIVERY_CODE = 1000
LARGEST_PAGE = 1000
# The message does not match its template. AlimTalk refuses it, but the fallback still goes.
MISMATCHES = (-3010, -3011, -3042, -3043, -3046)
ABOUT_A_RECIPIENT = (*MISMATCHES, -1017, -1028, -3004, -4019, -5000, -7000)


def _answer(code: int, words: str, **rest: object) -> Json:
    header = {"resultCode": code, "resultMessage": words, "isSuccessful": code == 0}
    return {"header": header, **rest}


def _refusal(secret: str, code: int) -> Json | None:
    if secret != SECRET_KEY:
        return _answer(-1001, "Invalid secretKey.")
    if code and code < FIRST_DELIVERY_CODE:
        return _answer(code, "The simulator was told to answer with this code.")
    return None


class Alimtalk:
    def __init__(self) -> None:
        self.messages: list[Json] = []  # on their way, by AlimTalk or as a text
        self.failed: list[Json] = []  # listed, but never sent
        self.profile = SenderProfile()
        self.key_seconds = 600.0  # how long an idempotency key is remembered
        self.delivery_seconds = 0.5
        self.listing_seconds = 0.0  # how long a new message stays out of the list
        self._keys: dict[str, float] = {}
        self._lock = threading.Lock()

    def send(self, secret: str, idempotency_key: str, request: Json, code: int = 0) -> Json:
        if refusal := _refusal(secret, 0 if code in ABOUT_A_RECIPIENT else code):
            return refusal
        with self._lock:
            if time.monotonic() < self._keys.get(idempotency_key, 0):
                return _answer(-1005, "This idempotency key was used in the last 10 minutes.")
            if idempotency_key:
                self._keys[idempotency_key] = time.monotonic() + self.key_seconds
            template = self.profile.template(request["templateCode"])
            if template is None:
                return _answer(-3003, "Template does not exist.")
            request_id = uuid.uuid4().hex[:20]
            sent_before = len(self.messages)
            ids = {"requestId": request_id, "senderGroupingKey": request.get("senderGroupingKey")}
            results = [
                self._take(ids, sequence, recipient, template, code)
                for sequence, recipient in enumerate(request["recipientList"], start=1)
            ]
            if len(self.messages) == sent_before:
                nothing = {"requestId": None, "sendResults": results}
                return _answer(-1031, "Every recipient failed.", message=nothing)
        return _answer(0, "SUCCESS", message={"requestId": request_id, "sendResults": results})

    def search(self, secret: str, query: dict[str, str], code: int = 0) -> Json:
        if refusal := _refusal(secret, code):
            return refusal
        found = self.failed + self.messages
        for name in ("requestId", "recipientGroupingKey", "senderGroupingKey"):
            if wanted := query.get(name):
                found = [each for each in found if each.get(name) == wanted]
        if {"startRequestDate", "endRequestDate"} <= query.keys():
            start, end = _minute(query["startRequestDate"]), _minute(query["endRequestDate"])
            if end - start > timedelta(days=30):
                return _answer(-4003, "The range is over a month.")
            found = [each for each in found if start <= _minute(each["requestDate"]) <= end]
        elif "requestId" not in query:
            return _answer(-4103, "Give requestId, or both request dates.")
        listed = [each for each in found if time.monotonic() - each["at"] >= self.listing_seconds]
        size = min(int(query.get("pageSize", 15)), LARGEST_PAGE)
        first = (int(query.get("pageNum", 1)) - 1) * size
        shown = listed[first : first + size]
        page = {"messages": list(map(self.status_of, shown)), "totalCount": len(listed)}
        return _answer(0, "SUCCESS", messageSearchResultResponse=page)

    def sender(self, secret: str, code: int = 0) -> Json:
        limit = self.profile.daily_limit
        counts = {"dailyMaxCount": limit, "sentCount": self._sent_today() if limit else 0}
        sender = {"alimtalk": counts, "initialUserRestriction": self.profile.restricted}
        return _refusal(secret, code) or _answer(0, "SUCCESS", sender=sender)

    def status_of(self, message: Json) -> Json:
        """Report on a message. AlimTalk's result takes one step, and the text's takes two."""
        steps = (time.monotonic() - message["at"]) // self.delivery_seconds
        public = ("requestId", "recipientSeq", "recipientNo", "recipientGroupingKey", "requestDate")
        return {name: message[name] for name in public} | {
            "messageStatus": "FAILED" if message.get("refused") else "COMPLETED",
            "resultCode": _alimtalk_result(message) if steps else None,
            "resendStatus": _text_status(message, steps),
        }

    def on_phones(self) -> list[Json]:
        return list(filter(None, map(_on_the_phone, self.messages)))

    def _take(
        self, ids: Json, sequence: int, recipient: Json, template: dict[str, str], code: int
    ) -> Json:
        values, resend = recipient["templateParameter"], recipient.get("resendParameter", {})
        known = {
            "recipientSeq": sequence,
            "recipientNo": recipient["recipientNo"],
            "recipientGroupingKey": recipient.get("recipientGroupingKey"),
        }
        refused = code if code < 0 else self._refusal_of(known["recipientNo"], template, values)
        falls_back = resend.get("isResend", False) and refused in (0, *MISMATCHES)
        (self.failed if refused and not falls_back else self.messages).append(
            {
                **known,
                **values,
                **fill_template(template, values),
                **resend,
                **ids,
                "requestDate": f"{datetime.now(KOREA):%Y-%m-%d %H:%M}",
                "fallback": falls_back,
                "refused": refused,
                "result": str(code) if code > 0 else None,
                "at": time.monotonic(),
            }
        )
        return {**known, "resultCode": refused, "resultMessage": "FAIL" if refused else "SUCCESS"}

    def _refusal_of(self, number: str, template: dict[str, str], values: dict[str, str]) -> int:
        if number.endswith(INVALID_NUMBER) or not re.fullmatch(r"\d{8,15}", number):
            return -4019
        if self.profile.daily_limit and self._sent_today() >= self.profile.daily_limit:
            return -1017
        return self.profile.refusal_of(template, values)

    def _sent_today(self) -> int:
        today = f"{datetime.now(KOREA):%Y-%m-%d}"
        return sum(each["requestDate"].startswith(today) for each in self.messages)


def _minute(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=KOREA)


def _text_status(message: Json, steps: float) -> str:
    if not message["fallback"]:
        return "RSC01"  # no text was asked for
    if not steps or _alimtalk_result(message) == ARRIVED:
        return "RSC02"  # no text is needed, so far
    if steps < 2:
        return "RSC03"  # on its way
    return "RSC05" if _text_received(message) is None else "RSC04"  # failed, or arrived


def _on_the_phone(message: Json) -> Json | None:
    """Return what the patient gets in the end, if anything."""
    if _alimtalk_result(message) == ARRIVED:
        return message | {"channel": "AlimTalk"}
    if message["fallback"] and (text := _text_received(message)):
        return message | {"channel": message.get("resendType", "LMS"), "content": text}
    return None


def _alimtalk_result(message: Json) -> str | None:
    if message.get("refused"):
        return None
    is_user = not message["recipientNo"].endswith((NO_KAKAOTALK, UNREACHABLE))
    return message.get("result") or (ARRIVED if is_user else NOT_A_USER)


def _text_received(message: Json) -> str | None:
    number, kind = message["recipientNo"], message.get("resendType", "LMS")
    text = message.get("resendContent") or f"{message.get('content', '')}\n{message['url']}"
    # Python spells a syllable that EUC-KR lacks in eight bytes, which no phone reads.
    is_euc_kr = all(len(letter.encode("euc_kr", "ignore")) in (1, 2) for letter in text)
    is_abroad = not number.startswith("0")
    if number.endswith(UNREACHABLE) or not is_euc_kr or (is_abroad and kind == "LMS"):
        return None
    return text.encode("euc_kr")[: LONGEST_TEXT_BYTES[kind]].decode("euc_kr", "ignore")
