"""Sealing everything again under the first of ENCRYPTION_KEYS, while the product runs."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.utils import timezone

from inbox.crypto import cipher
from inbox.crypto.fields import SealedBytes
from inbox.keys import keyring
from inbox.models import Heartbeat, KeyInUse

BATCH = 200

OUTDATED = "FROM {table} WHERE substring({column} FOR %(length)s) <> %(header)s"
# Writes the new value only if the old one is still there, so that nothing wiped comes back.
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
    if _workers_use_another_key() or any(column.outdated() for column in sealed_columns()):
        return False
    KeyInUse.objects.exclude(id=keyring.current_key_id()).only("id").delete()
    return True


def _workers_use_another_key() -> bool:
    """Those that have only just been restarted are given three sweeps to fall silent."""
    others = Heartbeat.objects.filter(chore__startswith="key ")
    others = others.exclude(chore=f"key {keyring.current_key_id()}")
    started, patience = timezone.now(), timedelta(seconds=3 * settings.ENV.INBOX_SWEEP_SECONDS)
    while others.filter(at__gt=timezone.now() - patience).exists():
        if others.filter(at__gt=started).exists():
            return True
        time.sleep(0.2)
    return False
