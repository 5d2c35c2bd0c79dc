"""A pytest plugin with a private PostgreSQL and Redis, which start when a test first needs them.

Django reads their addresses with its settings, so the addresses are chosen before any test.
"""

import os
import secrets
import tempfile
from pathlib import Path

import psycopg
import pytest

from standalone import servers as private_servers
from standalone.supervisor import Supervisor
from testbed.stack import KEY, READ_KEY, clean_environ


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    folder = tempfile.TemporaryDirectory()
    early_config.add_cleanup(folder.cleanup)
    for name in set(os.environ) - set(clean_environ()):
        del os.environ[name]
    os.environ.update(
        SURVEY_INBOX_HOME=folder.name,
        DATABASE_URL=private_servers.postgres_url(Path(folder.name)),
        REDIS_URL=private_servers.redis_url(),
        SECRET_KEY=secrets.token_hex(32),
        ENCRYPTION_KEYS=secrets.token_hex(32),
        INTAKE_API_KEYS=f"an-older-key,{KEY}",
        READ_API_KEYS=f"an-older-read-key,{READ_KEY}",
        REQUIRE_SECOND_FACTOR="false",
        QUIET_HOURS="",
    )


@pytest.fixture(scope="session")
def servers():
    """`db` brings this. A test asks for it only to reach a server without Django's database."""
    home = Path(os.environ["SURVEY_INBOX_HOME"])
    with Supervisor(grace_seconds=10) as supervisor:
        database_url = private_servers.start_postgres(supervisor, home, os.environ["DATABASE_URL"])
        private_servers.start_redis(supervisor, home, os.environ["REDIS_URL"])
        with psycopg.connect(database_url, autocommit=True) as database:
            database.execute("ALTER SYSTEM SET fsync = off")  # no test crashes this server
            database.execute("SELECT pg_reload_conf()")
        yield
