"""The codes of an authenticator app (RFC 6238), and recovery codes."""

import re
import unicodedata
from base64 import b32encode
from textwrap import wrap
from urllib.parse import quote, urlencode, urlsplit

from django.conf import settings
from django.utils import timezone
from django.utils.crypto import get_random_string
from django_otp.oath import TOTP

from inbox.keys import keyring

ISSUER = "Survey Inbox"
STEPS_OF_DRIFT = 1
RECOVERY_CODES = 10
RECOVERY_LENGTH = 12
RECOVERY_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that looks like another


def find_step(secret: bytes, typed: str) -> int | None:
    """Find the time step that the code belongs to, if that step is near enough to now."""
    code = _normalise(typed)
    if not re.fullmatch(r"[0-9]{6}", code):
        return None
    totp = TOTP(secret)
    totp.time = timezone.now().timestamp()
    return int(totp.t()) if totp.verify(int(code), STEPS_OF_DRIFT) else None


def key_to_type(secret: bytes) -> str:
    return " ".join(wrap(b32encode(secret).decode(), 4))


def key_to_scan(secret: bytes, username: str) -> str:
    """The QR code's address. It names the host, so that an app keeps two installs apart."""
    account = quote(f"{username}@{urlsplit(settings.ADMIN_URL).hostname}", safe="@")
    query = urlencode({"secret": b32encode(secret), "issuer": ISSUER}, quote_via=quote)
    return f"otpauth://totp/{quote(ISSUER)}:{account}?{query}"


def new_recovery_codes() -> list[str]:
    codes = (get_random_string(RECOVERY_LENGTH, RECOVERY_ALPHABET) for _ in range(RECOVERY_CODES))
    return ["-".join(wrap(code, 4)) for code in codes]


def is_for_recovery(typed: str) -> bool:
    return len(_normalise(typed)) == RECOVERY_LENGTH


def recovery_key(typed: str) -> str:
    return keyring.digest("recovery code", _normalise(typed))


def _normalise(typed: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed))).upper()
