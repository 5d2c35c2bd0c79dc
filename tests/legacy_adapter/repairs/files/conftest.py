import pytest

from tests.support.driving import command


@pytest.fixture
def saved(tmp_path):
    def save(content):
        file = tmp_path / "list"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return save


@pytest.fixture
def import_file(simulator, saved):
    return lambda content, *options: command("import_dispatches", saved(content), *options)
