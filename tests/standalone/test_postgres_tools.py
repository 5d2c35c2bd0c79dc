import os
import tempfile
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from config.home import Home
from standalone import postgres_tools, programs
from standalone.errors import CannotStart
from standalone.files import as_dotenv

NEWER = programs.POSTGRES_VERSION + 1
ANOTHER_USER = 54321


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as folder:  # no other user can reach tmp_path
        yield Home(Path(folder))


def fake_pg_dump(folder, script):
    program = folder / "bin" / "pg_dump"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return program


def put_on_path(monkeypatch, folder, version):
    program = fake_pg_dump(folder, f"echo 'pg_dump (PostgreSQL) {version}.1 (Debian 99.1-1)'")
    monkeypatch.setenv("PATH", str(program.parent))
    return str(program)


def output_of(tool, url, *arguments):
    with tempfile.TemporaryFile() as output:
        tool.run(url, *arguments, output=output)
        output.seek(0)
        return output.read().decode()


def test_a_server_no_newer_than_ours_is_dumped_with_our_program(home, monkeypatch):
    put_on_path(monkeypatch, home.path, NEWER)
    assert postgres_tools.choose_pg_dump(NEWER - 1, home).path == programs.path_of("pg_dump")


def test_a_newer_server_is_dumped_with_a_fitting_program_on_path(home, monkeypatch):
    fitting = put_on_path(monkeypatch, home.path, NEWER)
    assert postgres_tools.choose_pg_dump(NEWER, home).path == fitting


def test_without_one_the_refusal_names_the_cause_and_the_remedy(home, monkeypatch):
    put_on_path(monkeypatch, home.path, NEWER - 1)
    with pytest.raises(CannotStart, match=f"server is PostgreSQL {NEWER}.*Install.*on PATH"):
        postgres_tools.choose_pg_dump(NEWER, home)


def test_the_password_may_come_from_pgpassword_instead_of_the_url(servers, monkeypatch):
    address = conninfo_to_dict(os.environ["DATABASE_URL"])
    monkeypatch.setenv("PGPASSWORD", address.pop("password"))
    dump = output_of(
        postgres_tools.Tool(programs.path_of("pg_dump")), make_conninfo(**address), "--schema-only"
    )
    assert "database dump complete" in dump


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_root_runs_a_services_pg_dump_as_the_services_user(home, monkeypatch):
    fake_pg_dump(home.path, "echo $(id -u) $(id -G) $ROOTS_SECRET")
    (home.path / ".installed").touch()
    home.running_file.write_text(as_dotenv({programs.FOLDER_SETTING: str(home.path)}))
    for path in (home.path, home.running_file):
        os.chown(path, ANOTHER_USER, ANOTHER_USER)
    monkeypatch.setenv("ROOTS_SECRET", "s3cret")
    said = output_of(postgres_tools.choose_pg_dump(NEWER - 1, home), "postgresql:///unused")
    assert said.split() == [str(ANOTHER_USER)] * 2
