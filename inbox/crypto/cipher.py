"""AES-256-GCM under ENCRYPTION_KEYS: the first key seals, any of them opens.

A sealed value is: format (1 byte), key id (4), nonce (12), ciphertext, tag (16).
"""

import hmac
import os
from functools import cache

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from inbox.phrases import phrase

FORMAT = b"\x01"
HEADER_BYTES = 5
NONCE_BYTES = 12


class MissingKey(ImproperlyConfigured):
    pass


def seal(plain: bytes) -> bytes:
    header, cipher = next(iter(_ciphers().items()))
    nonce = os.urandom(NONCE_BYTES)
    return header + nonce + cipher.encrypt(nonce, plain, header)


def unseal(sealed: bytes) -> bytes:
    header, body = sealed[:HEADER_BYTES], sealed[HEADER_BYTES:]
    cipher = _ciphers().get(header)
    if cipher is None:
        raise MissingKey(
            phrase(
                "ENCRYPTION_KEYS lacks a key that this database was encrypted with "
                "(key id {id}). Add that key to the list.",
                id=header[1:].hex(),
            )
        )
    return cipher.decrypt(body[:NONCE_BYTES], body[NONCE_BYTES:], header)


def sign(data: bytes) -> bytes:
    """A keyed hash that only the holder of the first key can make."""
    return hmac.digest(settings.ENV.ENCRYPTION_KEYS[0].encode(), b"sign" + data, "sha256")


def current_header() -> bytes:
    """What every value sealed under the first key starts with."""
    return next(iter(_ciphers()))


def _ciphers() -> dict[bytes, AESGCM]:
    if not (keys := settings.ENV.ENCRYPTION_KEYS):
        raise MissingKey(phrase("ENCRYPTION_KEYS is not set."))
    return _derive(tuple(keys))


@cache
def _derive(keys: tuple[str, ...]) -> dict[bytes, AESGCM]:
    def derive(key: str, purpose: bytes) -> bytes:
        return hmac.digest(key.encode(), purpose, "sha256")

    return {FORMAT + derive(key, b"id")[:4]: AESGCM(derive(key, b"seal")) for key in keys}
