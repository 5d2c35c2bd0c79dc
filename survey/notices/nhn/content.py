"""What a notice says through NHN: the template's variables, and the text that stands in for it."""

import unicodedata

from django.conf import settings

from survey.notices.provider import Outgoing

NAME_IF_UNKNOWN = "고객"  # the template needs a value for each of its variables
LONGEST_SHORT_VALUE = 14
LONGEST_SMS_BYTES = 90


def variables(notice: Outgoing) -> dict[str, str]:
    name = notice.name or NAME_IF_UNKNOWN
    if not settings.ENV.ALIMTALK_SHORT_VARIABLES:
        return {"name": name, "title": notice.title, "url": notice.url}
    token = notice.url.rpartition("/")[2]
    half = len(token) // 2
    return {
        "name": _shortened(name),
        "title": _shortened(notice.title),
        "link1": token[:half],
        "link2": token[half:],
    }


def fallback(notice: Outgoing) -> dict[str, object]:
    """Without a `resendContent`, the provider sends the filled template."""
    if not settings.ENV.ALIMTALK_LMS_FALLBACK:
        return {"isResend": False}
    if not notice.phone.startswith("+82"):  # LMS reaches Korean numbers only
        return _sms(notice)
    lms: dict[str, object] = {"isResend": True, "resendType": "LMS"}
    if not _is_euc_kr(notice.name + notice.title):
        name = _in_euc_kr(notice.name)
        greeted = name if name and "?" not in name else NAME_IF_UNKNOWN
        lines = (f"{greeted}님, 설문에 답해 주세요.", _in_euc_kr(notice.title), notice.url)
        lms["resendContent"] = "\n".join(lines)
    return lms


def _sms(notice: Outgoing) -> dict[str, object]:
    """The link comes first, so that only the title can be cut."""
    if len(notice.url.encode()) > LONGEST_SMS_BYTES:
        return {"isResend": False}
    encoded = f"{notice.url}\n{_in_euc_kr(notice.title)}".encode("euc_kr", "replace")
    text = encoded[:LONGEST_SMS_BYTES].decode("euc_kr", "ignore").strip()
    return {"isResend": True, "resendType": "SMS", "resendContent": text}


def _shortened(text: str) -> str:
    # Counted as Java does, in case NHN does: an emoji is two characters.
    units = text.encode("utf-16-le")
    if len(units) <= 2 * LONGEST_SHORT_VALUE:
        return text
    return units[: 2 * (LONGEST_SHORT_VALUE - 1)].decode("utf-16-le", "ignore") + "…"


def _is_euc_kr(text: str) -> bool:
    # Python's codec spells out a syllable that EUC-KR lacks, such as 똠, in eight bytes.
    return all(len(letter.encode("euc_kr", "ignore")) in (1, 2) for letter in text)


def _in_euc_kr(text: str) -> str:
    return " ".join("".join(map(_stand_in, unicodedata.normalize("NFC", text))).split())


def _stand_in(letter: str) -> str:
    """Accents and symbols are left out. A letter with no likeness leaves a question mark."""
    if _is_euc_kr(letter):
        return letter
    parts = unicodedata.normalize("NFKD", letter)
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    if _is_euc_kr(bare):
        return bare
    return "?" if letter.isalnum() else ""
