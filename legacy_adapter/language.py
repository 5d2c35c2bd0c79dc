"""HOSPITAL_LANGUAGE, wherever its letters can reach the hospital intact."""

from inbox.phrases import for_hospital
from inbox.text import charsets
from legacy_adapter.refusal import Refusal

# A sender that is refused for its charset may not read the charset of our answer either.
ABOUT_CHARSETS = ("bad_encoding", "unknown_charset")


def detail_of(refusal: Refusal, charset: str) -> str:
    """Word a refusal for the hospital: in English if the charset is in doubt or lacks a letter."""
    if not charset or refusal.code in ABOUT_CHARSETS:
        return refusal.detail
    words = for_hospital(refusal.detail)
    return words if can_hold(charset, words) else refusal.detail


def can_hold(charset: str, text: str) -> bool:
    try:
        charsets.encode(text, charset)
    except UnicodeEncodeError:
        return False
    return True
