"""Migrations that run a second time, on the data of release 1.0.0."""

import pytest
from django.db import connection

from tests.releases.differences import assert_it_reads_the_same
from tests.releases.stored import FORMAT_1
from tests.support.driving import command

pytestmark = pytest.mark.usefixtures("upgraded_without_rollback")

HELD_INDEX = "indexrelid = 'message_held'::regclass"


@pytest.fixture
def release():
    return FORMAT_1


def test_rolling_the_migrations_back_and_forth_changes_nothing():
    command("migrate", "logins", "zero")
    command("migrate", "inbox", "0002")
    command("migrate", "survey", "0001")
    command("migrate")
    assert_it_reads_the_same(FORMAT_1)


def test_an_index_whose_build_was_cut_short_is_built_again():
    command("migrate", "inbox", "0008")
    command("migrate", "inbox", "0007", "--fake")
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE pg_index SET indisvalid = false WHERE {HELD_INDEX}")
        command("migrate")
        cursor.execute(f"SELECT indisvalid FROM pg_index WHERE {HELD_INDEX}")
        assert cursor.fetchall() == [(True,)]
