import sys
from importlib import metadata

import pytest

from config import cli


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
