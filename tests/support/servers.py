"""A pytest plugin that starts a private PostgreSQL and Redis before Django reads its settings."""

import os
import secrets
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from standalone import servers
from standalone.supervisor import Supervisor
from testbed.stack import KEY, READ_KEY, clean_environ


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    cleanup = ExitStack()
    early_config.add_cleanup(cleanup.close)
    home = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    supervisor = cleanup.enter_context(Supervisor(grace_seconds=10))
    for name in set(os.environ) - set(clean_environ()):
        del os.environ[name]
    os.environ.update(
        SURVEY_INBOX_HOME=str(home),
        DATABASE_URL=servers.start_postgres(supervisor, home),
        REDIS_URL=servers.start_redis(supervisor, home),
        SECRET_KEY=secrets.token_hex(32),
        ENCRYPTION_KEYS=secrets.token_hex(32),
        INTAKE_API_KEYS=f"an-older-key,{KEY}",
        READ_API_KEYS=f"an-older-read-key,{READ_KEY}",
        REQUIRE_SECOND_FACTOR="false",
        QUIET_HOURS="",
    )
