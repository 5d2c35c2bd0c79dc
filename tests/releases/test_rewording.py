"""With every English message changed, the product does the same with the rows that it stored."""

import json
import os
import subprocess
import sys

import psycopg
import pytest
from django.conf import settings
from django.db import connection

from tests.releases.stored import FORMAT_2

pytestmark = pytest.mark.live


@pytest.fixture
def release():
    return FORMAT_2


def run_on_a_copy(*options):
    connection.close()
    with psycopg.connect(settings.ENV.DATABASE_URL, autocommit=True) as server:
        server.execute("DROP DATABASE IF EXISTS rewording")
        server.execute(f"CREATE DATABASE rewording TEMPLATE {FORMAT_2.name}")
    environment = os.environ | {
        "DATABASE_URL": f"{settings.ENV.DATABASE_URL.rpartition('/')[0]}/rewording",
        "ENCRYPTION_KEYS": settings.ENV.ENCRYPTION_KEYS[0],
    }
    program = [sys.executable, "-m", "tests.releases.behaviour", *options]
    return json.loads(subprocess.check_output(program, env=environment))


def test_rewording_changes_no_state_result_link_or_button(upgraded_without_rollback):
    usual, reworded = run_on_a_copy(), run_on_a_copy("--reword")
    assert usual["a message"] != reworded["a message"]
    assert usual["behaviour"]["heard"]
    assert {status for status, _ in usual["behaviour"]["after"]["screens"].values()} == {200}
    assert reworded["behaviour"] == usual["behaviour"]
