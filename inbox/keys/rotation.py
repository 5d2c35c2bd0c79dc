"""Sealing everything again under the first of ENCRYPTION_KEYS, while the product runs."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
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

OUTDATED = "FROM {table} WHERE substring({column} FOR length(%(header)s::bytea)) <> %(header)s"
COUNT_OUTDATED = f"SELECT count(*) {OUTDATED}"
FIRST_BATCH = f"SELECT {{key}}, {{column}} {OUTDATED} ORDER BY 1 LIMIT %(batch)s"
NEXT_BATCH = (
    f"SELECT {{key}}, {{column}} {OUTDATED} AND {{key}} > %(after)s ORDER BY 1 LIMIT %(batch)s"
)
# Writes the new value only if the old one is still there, so that nothing wiped comes back.
REPLACE = "UPDATE {table} SET {column} = %(new)s WHERE {key} = %(key)s AND {column} = %(old)s"


@dataclass(frozen=True)
class Column:
    table: str
    column: str
    key: str

    def count_outdated(self) -> int:
        [(count,)] = self._run(COUNT_OUTDATED)
        return int(count)

    def reseal(self) -> Iterator[int]:
        """Reseal in batches, and yield their sizes. A second run takes up where the first ended."""
        rows = self._run(FIRST_BATCH, batch=BATCH)
        while rows:
            for key, sealed in rows:
                self._run(REPLACE, key=key, old=sealed, new=cipher.seal(cipher.unseal(sealed)))
            yield len(rows)
            rows = self._run(NEXT_BATCH, batch=BATCH, after=rows[-1][0])

    def _run(self, statement: str, **params: Any) -> list[tuple]:
        header = cipher.current_header()
        names = {part: connection.ops.quote_name(name) for part, name in asdict(self).items()}
        with connection.cursor() as cursor:
            cursor.execute(statement.format(**names), {"header": header, **params})
            return list(cursor.fetchall()) if cursor.description else []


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
    if _workers_use_another_key() or any(column.count_outdated() for column in sealed_columns()):
        return False
    KeyInUse.objects.exclude(id=keyring.current_key_id()).only("id").delete()
    return True


def _workers_use_another_key() -> bool:
    """Wait up to three sweeps, in which the old key's heartbeat stops after a restart."""
    others = Heartbeat.objects.filter(chore__startswith="key ")
    others = others.exclude(chore=f"key {keyring.current_key_id()}")
    started, patience = timezone.now(), timedelta(seconds=3 * settings.ENV.INBOX_SWEEP_SECONDS)
    while others.filter(at__gt=timezone.now() - patience).exists():
        if others.filter(at__gt=started).exists():
            return True
        time.sleep(0.2)
    return False
