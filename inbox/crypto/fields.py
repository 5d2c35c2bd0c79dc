"""Model fields that reach the database sealed. They can be matched against NULL only."""

import json
from typing import Any

from django.db import models

from inbox.crypto import cipher


class SealedBytes(models.Field):
    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "BinaryField"

    @staticmethod
    def encode(value: Any) -> bytes:
        return bytes(value)

    @staticmethod
    def decode(plain: bytes) -> Any:
        return plain

    @classmethod
    def seal(cls, value: Any) -> bytes | None:
        return None if value is None else cipher.seal(cls.encode(value))

    @classmethod
    def unseal(cls, sealed: bytes | None) -> Any:
        return None if sealed is None else cls.decode(cipher.unseal(sealed))

    def get_prep_value(self, value: Any) -> bytes | None:
        return self.seal(value)

    def from_db_value(self, value: bytes | None, *_: object) -> Any:
        return self.unseal(value)


class Sealed(SealedBytes):
    """Any JSON value: a text, a number, a list or an object."""

    @staticmethod
    def encode(value: Any) -> bytes:
        return json.dumps(value).encode()

    @staticmethod
    def decode(plain: bytes) -> Any:
        return json.loads(plain)
