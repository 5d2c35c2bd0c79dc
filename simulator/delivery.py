"""What becomes of a message that the provider has taken, by AlimTalk and then as a text."""

from typing import Any

NO_KAKAOTALK = "8888"  # reached by LMS instead
UNREACHABLE = "7777"  # both fail
ARRIVED, NOT_A_USER = "1000", "3018"
LONGEST_TEXT_BYTES = {"SMS": 90, "LMS": 2000}

Json = dict[str, Any]


def status(message: Json, steps: float) -> Json:
    """Report on a message. AlimTalk's result is known after one step, and the text's after two."""
    code = _alimtalk_result(message) if steps else None
    return {
        "messageStatus": "FAILED" if message.get("refused") else "COMPLETED",
        "resultCode": code,
        "resendStatus": _text_status(message, steps),
    }


def _text_status(message: Json, steps: float) -> str:
    if not message["fallback"]:
        return "RSC01"  # no text was asked for
    if not steps or _alimtalk_result(message) == ARRIVED:
        return "RSC02"  # no text is needed, so far
    if steps < 2:
        return "RSC03"  # on its way
    return "RSC05" if _text_received(message) is None else "RSC04"  # failed, or arrived


def on_the_phone(message: Json) -> Json | None:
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
