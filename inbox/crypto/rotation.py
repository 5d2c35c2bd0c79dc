"""Sealing everything again under the first of ENCRYPTION_KEYS, while the product runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import connection

from inbox.crypto import cipher, keyring
from inbox.crypto.fields import SealedBytes
from inbox.models import KeyInUse

BATCH = 200

OUTDATED = "FROM {table} WHERE substring({column} FOR %(length)s) <> %(header)s"
# Only if the value is still the one that was read, so nothing wiped meanwhile comes back.
REPLACE = "UPDATE {table} SET {column} = %s WHERE {key} = %s AND {column} = %s"


@dataclass(frozen=True)
class Column:
    table: str
    column: str
    key: str

    def outdated(self) -> int:
        return int(self._select(f"SELECT count(*) {OUTDATED}")[0][0])

    def reseal(self) -> Iterator[int]:
        """Each value says which key sealed it, so a second run takes up where one stopped."""
        rows = self._select(f"SELECT {{key}}, {{column}} {OUTDATED} ORDER BY 1 LIMIT {BATCH}")
        while rows:
            with connection.cursor() as cursor:
                for key, sealed in rows:
                    resealed = cipher.seal(cipher.unseal(sealed))
                    cursor.execute(self._filled(REPLACE), [resealed, key, sealed])
            yield len(rows)
            rows = self._select(
                f"SELECT {{key}}, {{column}} {OUTDATED} AND {{key}} > %(after)s "
                f"ORDER BY 1 LIMIT {BATCH}",
                after=rows[-1][0],
            )

    def _select(self, statement: str, **params: Any) -> list[tuple]:
        header = cipher.current_header()
        with connection.cursor() as cursor:
            cursor.execute(
                self._filled(statement),
                {"header": header, "length": len(header), **params},
            )
            return list(cursor.fetchall())

    def _filled(self, statement: str) -> str:
        quoted = connection.ops.quote_name
        return statement.format(
            table=quoted(self.table), column=quoted(self.column), key=quoted(self.key)
        )


def sealed_columns() -> list[Column]:
    return [
        Column(model._meta.db_table, str(field.column), str(model._meta.pk.column))
        for model in apps.get_models()
        if not model._meta.proxy and model is not KeyInUse
        for field in model._meta.fields
        if isinstance(field, SealedBytes)
    ]


def retire_old_keys() -> bool:
    """Stop demanding the old keys at start-up, if nothing is sealed under them any more."""
    if any(column.outdated() for column in sealed_columns()):
        return False
    KeyInUse.objects.exclude(id=keyring.current_key_id()).only("id").delete()
    return True
