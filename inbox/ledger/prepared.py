"""Running the busiest statements: planned once per connection, and several per round trip.

Statements of one round trip share a transaction, yet each takes its own snapshot, which is what
the subject's lock needs. psycopg prepares only statements that travel alone, hence PREPARE.
A list is passed as JSON, since psycopg is much slower to spell out an array.
"""

import re
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

import psycopg
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

PLACEHOLDER = re.compile(r"%\((\w+)\)s")

_prepared_on: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class Prepared(NamedTuple):
    preparation: str
    execution: str


def run(*statements: str, **params: Any) -> list[list[Any]]:
    """Run the statements in one round trip, and return the rows of each."""
    with connection.cursor() as cursor:
        known = _prepared_on.setdefault(connection.connection, set())
        for statement in set(statements) - known:
            cursor.execute(prepared(statement).preparation)
            known.add(statement)  # a rollback does not undo PREPARE
        cursor.execute(";".join(prepared(each).execution for each in statements), params)
        return [_fetch_rows(result) for result in cursor.results()]


def _fetch_rows(result: psycopg.Cursor) -> list[Any]:
    has_rows = result.rownumber is not None
    return result.fetchall() if has_rows else []


def run_in_binary(statement: str, **params: Any) -> list[Any]:
    """Run a statement with a batch's sealed bytes, which cost eight times as much in EXECUTE."""
    connection.ensure_connection()
    with CursorWrapper(psycopg.Cursor(connection.connection), connection) as cursor:
        cursor.execute(PLACEHOLDER.sub(r"%(\1)b", statement), params)
        return list(cursor.fetchall())


def placeholder(name: str) -> RawSQL:
    """Stand, in a query for `sql_of`, for a value that `run` will be given."""
    return RawSQL(f"%%({name})s", ())


def sql_of(query: QuerySet) -> str:
    """The ORM's query as a statement for `run`."""
    with connection.cursor() as cursor:
        return str(cursor.mogrify(*query.query.sql_with_params()))


@cache
def prepared(statement: str) -> Prepared:
    name = f"ledger_{crc32(statement.encode())}"
    placeholders = list(dict.fromkeys(found[0] for found in PLACEHOLDER.finditer(statement)))
    for position, placeholder in enumerate(placeholders, start=1):
        statement = statement.replace(placeholder, f"${position}")
    arguments = f"({', '.join(placeholders)})" if placeholders else ""
    return Prepared(f"PREPARE {name} AS {statement}", f"EXECUTE {name}{arguments}")
