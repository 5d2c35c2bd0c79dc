import os
import subprocess
import sys
from importlib import metadata

import pytest

from config import cli
from standalone.ports import free_port
from standalone.supervisor import own_command

pytestmark = pytest.mark.live


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["survey-inbox", *arguments])
        cli.main()
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("arguments", ["--version", "version", "inbox_status --version"])
def test_the_version_is_that_of_the_installed_package(run, arguments):
    assert run(*arguments.split()) == f"{metadata.version('survey-inbox')}\n"


def test_a_database_that_cannot_be_reached_is_one_line():
    nothing_listens = f"postgresql://user:s3cret@127.0.0.1:{free_port()}/db"
    environ = os.environ | {"DATABASE_URL": nothing_listens}
    run = subprocess.run(own_command("inbox_status"), env=environ, capture_output=True, text=True)
    [line] = run.stderr.splitlines()
    assert (run.returncode, "s3cret" in line) == (1, False)
    assert line.startswith("The database cannot be reached")
