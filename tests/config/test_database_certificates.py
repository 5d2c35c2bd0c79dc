"""A database on another host must prove its name."""

import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import psycopg
import pytest

from config.postgres import certificates
from standalone import programs, servers
from standalone.supervisor import Supervisor
from testbed.stack import clean_environ
from testbed.waiting import eventually
from tests.support.certificates import Authority

pytestmark = pytest.mark.live

HOST = "database.test"
PROGRAMS = str(programs.folder())  # before HOME is changed


@pytest.fixture(autouse=True)
def _no_authorities_of_libpqs_own(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize(
    ("given", "added"),
    [
        ({"host": "db.example"}, {"sslmode", "sslrootcert"}),
        ({"host": "localhost,10.1.2.3"}, {"sslmode", "sslrootcert"}),
        ({"host": "localhost", "hostaddr": "10.1.2.3"}, {"sslmode", "sslrootcert"}),
        ({"host": "db.example", "sslrootcert": "/ours.pem"}, {"sslmode"}),
        ({"host": "db.example", "sslmode": "verify-ca"}, {"sslrootcert"}),
        ({"host": "db.example", "sslmode": "require"}, set()),
        ({"host": "db.example", "sslmode": "disable"}, set()),
        *(({"host": here}, set()) for here in ("", "localhost", "127.0.0.1", "::1", "/run/pg")),
    ],
)
def test_only_what_the_url_leaves_open_is_added(given, added):
    assert set(certificates.parameters_to_add(given)) == added


def test_libpqs_own_variables_count_too(monkeypatch):
    monkeypatch.setenv("PGHOST", "db.example")
    assert certificates.parameters_to_add({})["sslmode"] == "verify-full"
    monkeypatch.setenv("PGSSLMODE", "disable")
    assert certificates.parameters_to_add({}) == {}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The URL of a PostgreSQL with a certificate for HOST, and the file of its authority."""
    home = tmp_path_factory.mktemp("tls-database")
    authority, data = Authority(home), home / "postgres" / "data"
    with Supervisor(grace_seconds=60) as supervisor:
        url = servers.start_postgres(supervisor, home)
        for file, name in zip(authority.issue(HOST), ("server.crt", "server.key"), strict=True):
            os.chown(shutil.copy(file, data / name), data.stat().st_uid, data.stat().st_gid)
        with psycopg.connect(url, autocommit=True) as database:
            database.execute("ALTER SYSTEM SET ssl = on")
            database.execute("SELECT pg_reload_conf()")
        eventually(lambda: _offers_tls(url), "TLS")
        yield url, str(authority.file)


def _offers_tls(url):
    with psycopg.connect(url) as database:
        return database.pgconn.ssl_in_use


def under_the_name(host, url):
    """Without a look-up: the connection still goes to loopback."""
    port = urlsplit(url).port
    return f"{url.replace(f'127.0.0.1:{port}', f'{host}:{port}')}?hostaddr=127.0.0.1"


CONNECT_AND_DUMP = """
from django.conf import settings
from django.db import connection
from standalone import postgres_tools, programs
connection.ensure_connection()
postgres_tools.Tool(programs.path_of("pg_dump")).run(settings.ENV.DATABASE_URL, "--schema-only")
"""


@pytest.mark.parametrize(
    ("host", "is_trusted", "fault"),
    [
        (HOST, True, None),
        (HOST, False, "certificate verify failed"),
        ("other.test", True, "does not match host name"),
    ],
)
def test_the_certificate_and_its_name_are_verified(server, tmp_path, host, is_trusted, fault):
    url, authority = server
    environ = clean_environ() | {
        "SURVEY_INBOX_HOME": str(tmp_path),
        "SURVEY_INBOX_PROGRAMS": PROGRAMS,
        "DATABASE_URL": under_the_name(host, url),
        "CA_FILE": authority if is_trusted else "",
    }
    command = [
        sys.executable,
        "-m",
        "config",
        "shell",
        "--no-imports",
        "--command",
        CONNECT_AND_DUMP,
    ]
    run = subprocess.run(command, env=environ, capture_output=True, text=True)
    if fault:
        assert fault in run.stderr
        assert certificates.HINT in run.stderr
    else:
        assert run.returncode == 0, run.stderr
        assert "database dump complete" in run.stdout
