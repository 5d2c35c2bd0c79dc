"""The benchmark's floor fills in the ledger's statements itself, so it must follow them."""

import pytest
from django.db import connection

from benchmarks import floor
from inbox.ledger import statements


@pytest.mark.parametrize("name", ["LOCK", "ADD", "CLAIM", "END", "PROMOTE"])
def test_postgresql_accepts_each_statement_as_the_floor_fills_it(db, name):
    values = floor.VALUES | {"id": "1", "token": "gen_random_uuid()"}
    with connection.cursor() as cursor:
        cursor.execute(f"EXPLAIN {getattr(statements, name) % values}")
        assert cursor.fetchall()
