"""Keyed hashes, by which encrypted values are found again.

They use one permanent key, stored sealed under every encryption key that has been in use. So
rotation changes no hash, and a key that was dropped too early is noticed at start-up.
"""

import hmac
import os
from functools import cache

from django.db import connection, transaction

from inbox.crypto import cipher
from inbox.models import KeyInUse


def digest(kind: str, value: str | bytes) -> str:
    """Hash `value`. `kind` keeps equal values of different meaning apart."""
    data = value.encode(errors="surrogatepass") if isinstance(value, str) else value
    hashed = _prepare_hmac(hash_key(), kind).copy()
    hashed.update(data)
    return hashed.digest()[:16].hex()


@cache
def _prepare_hmac(key: bytes, kind: str) -> hmac.HMAC:
    """Setting the key up costs more than hashing a value, and a batch has thousands."""
    return hmac.new(key, kind.encode() + b"\0", "sha256")


@cache
def hash_key() -> bytes:
    """Load the key. Raises MissingKey unless all that is stored can be opened."""
    copies = {row.id: bytes(row.hash_key) for row in KeyInUse.objects.all()}
    if not copies:
        raise cipher.MissingKey("The database is not set up. Run `survey-inbox migrate`.")
    key = next(iter(copies.values()))
    if current_key_id() not in copies:
        KeyInUse.objects.get_or_create(id=current_key_id(), defaults={"hash_key": key})
    return key


def current_key_id() -> str:
    return cipher.current_header()[1:].hex()


def create_hash_key() -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        # Two machines may migrate at once, and must not each make a key.
        cursor.execute("LOCK TABLE inbox_keyinuse IN EXCLUSIVE MODE")
        if not KeyInUse.objects.exists():
            KeyInUse.objects.create(id=current_key_id(), hash_key=os.urandom(32))
    hash_key.cache_clear()
    hash_key()
