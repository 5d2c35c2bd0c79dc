"""Running the ledger's statements: planned once per connection, and several per round trip.

Statements that travel together share a transaction, yet each takes its own snapshot, which is what
the subject's lock needs. psycopg prepares only statements that travel alone, hence PREPARE.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

from django.db import connection

_prepared_on: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class Prepared(NamedTuple):
    preparation: str
    execution: str


def run(*statements: str, **params: Any) -> list[list[Any]]:
    """Each statement's rows."""
    with connection.cursor() as cursor:
        known = _prepared_on.setdefault(connection.connection, set())
        for statement in set(statements) - known:
            cursor.execute(prepared(statement).preparation)
            known.add(statement)  # a rollback does not undo PREPARE
        cursor.execute(";".join(prepared(each).execution for each in statements), params)
        return [result.fetchall() if result.rownumber == 0 else [] for result in cursor.results()]


def as_json(values: Sequence[object]) -> str:
    """A parameter that holds many values. psycopg is much slower to write an array."""
    return json.dumps(values, default=lambda binary: f"\\x{binary.hex()}")


@cache
def prepared(statement: str) -> Prepared:
    name = f"ledger_{crc32(statement.encode())}"
    placeholders = list(dict.fromkeys(re.findall(r"%\(\w+\)s", statement)))
    for position, placeholder in enumerate(placeholders, start=1):
        statement = statement.replace(placeholder, f"${position}")
    arguments = f"({', '.join(placeholders)})" if placeholders else ""
    return Prepared(f"PREPARE {name} AS {statement}", f"EXECUTE {name}{arguments}")
