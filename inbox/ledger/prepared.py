"""Running the busiest statements: planned once per connection, and several per round trip.

Statements of one round trip share a transaction, yet each takes its own snapshot, which is what
the subject's lock needs. psycopg prepares only statements that travel alone, hence PREPARE.
A list is passed as JSON, since psycopg is much slower to spell out an array.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

PLACEHOLDER = re.compile(r"%\((\w+)\)s")


class Prepared(NamedTuple):
    preparation: str
    execution: str


@dataclass
class _Session:
    """What one connection keeps between calls."""

    connection: psycopg.Connection
    prepared: set[str] = field(default_factory=set)
    # A cursor that is given the same text again need not look up how to convert each value.
    cursors: dict[tuple[str, ...], tuple[psycopg.Cursor, str]] = field(default_factory=dict)


_sessions: WeakKeyDictionary[BaseDatabaseWrapper, _Session] = WeakKeyDictionary()


def run(*statements: str, **params: Any) -> list[list[Any]]:
    """Run the statements in one round trip, and return the rows of each."""
    database = connections[DEFAULT_DB_ALIAS]
    database.close_if_health_check_failed()
    database.ensure_connection()
    session = _sessions.get(database)
    if session is None or session.connection is not database.connection:
        session = _sessions[database] = _Session(database.connection)
    if statements not in session.cursors:
        session.cursors[statements] = _prepare(statements, session)
    cursor, text = session.cursors[statements]
    wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
    wrap(cursor).execute(text, params)  # type: ignore[arg-type]
    return [_fetch_rows(result) for result in cursor.results()]


def _prepare(statements: tuple[str, ...], session: _Session) -> tuple[psycopg.Cursor, str]:
    """Prepare the statements, and return a cursor for them with the text that runs them."""
    cursor = connection.cursor()
    for statement in set(statements) - session.prepared:
        cursor.execute(prepared(statement).preparation)
        session.prepared.add(statement)  # a rollback does not undo PREPARE
    return cursor.cursor, ";".join(prepared(each).execution for each in statements)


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
