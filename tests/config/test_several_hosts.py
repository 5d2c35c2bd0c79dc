"""A DATABASE_URL that names the primary among other hosts."""

import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import dj_database_url
import pytest
from psycopg.conninfo import conninfo_to_dict

from config.postgres import certificates
from config.postgres.hosts import spell_as_parameters
from standalone.ports import free_port

ADDED = {"target_session_attrs": "read-write", "connect_timeout": "2"}


@pytest.mark.parametrize(
    ("rest", "hosts", "ports"),
    [
        ("db1:5433,db2:5434/inbox", "db1,db2", "5433,5434"),
        ("db1,db2:5434,db3/inbox", "db1,db2,db3", "5432,5434,5432"),
        ("[fd00::1]:5433,[fd00::2]/inbox", "fd00::1,fd00::2", "5433,5432"),
        ("/inbox?host=db1,db2&port=5433", "db1,db2", "5433"),
    ],
)
def test_django_and_libpq_read_the_same_hosts_and_look_for_the_primary(rest, hosts, ports):
    url = spell_as_parameters(f"postgresql://me:a,b%40c@{rest}")
    options = {"host": hosts, "port": ports, **ADDED}
    assert conninfo_to_dict(url) == {"user": "me", "password": "a,b@c", "dbname": "inbox"} | options
    django = dj_database_url.parse(url)
    assert (django["USER"], django["PASSWORD"], django["NAME"]) == ("me", "a,b@c", "inbox")
    assert {name: str(value) for name, value in django["OPTIONS"].items()} == options
    assert spell_as_parameters(url) == url


def test_what_the_url_says_is_kept():
    said = {"target_session_attrs": "primary", "connect_timeout": "5", "sslmode": "require"}
    query = "&".join(f"{name}={value}" for name, value in said.items())
    url = spell_as_parameters(f"postgresql://db1,db2/inbox?{query}")
    assert said.items() <= conninfo_to_dict(url).items()
    assert url.count("connect_timeout") == 1


def test_a_url_with_one_host_is_unchanged():
    url = "postgresql://me:a,b@db1:5433/inbox?options=-c%20search_path%3Da,b"
    assert spell_as_parameters(url) == url


def test_certificates_are_verified_if_any_host_is_remote():
    url = spell_as_parameters("postgresql://localhost,db2/inbox")
    assert certificates.parameters_to_add(conninfo_to_dict(url))["sslmode"] == "verify-full"


CONNECT_AND_DUMP = """
from django.conf import settings
from django.db import connection
from standalone import postgres_tools, programs
connection.ensure_connection()
postgres_tools.Tool(programs.path_of("pg_dump")).run(settings.ENV.DATABASE_URL, "--schema-only")
"""


@pytest.mark.live
def test_django_and_pg_dump_pass_over_a_frozen_host_and_a_dead_one(servers):
    url = os.environ["DATABASE_URL"]
    primary = f"127.0.0.1:{urlsplit(url).port}"
    with socket.create_server(("127.0.0.1", 0)) as frozen:  # the kernel accepts, and nobody answers
        hosts = f"127.0.0.1:{frozen.getsockname()[1]},127.0.0.1:{free_port()},{primary}"
        run = subprocess.run(
            [sys.executable, "-m", "config", "shell", "--no-imports", "-c", CONNECT_AND_DUMP],
            env=os.environ | {"DATABASE_URL": url.replace(primary, hosts)},
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert "database dump complete" in run.stdout, run.stderr
