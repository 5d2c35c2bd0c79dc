import subprocess

import pytest

from standalone import programs
from standalone.errors import CannotStart

pytestmark = pytest.mark.live


@pytest.mark.live
def test_a_user_without_a_home_folder_can_install_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/dev/null")  # not even root can make a folder under it
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(programs.FOLDER_SETTING, str(tmp_path))
    monkeypatch.setattr(programs, "PACKAGES", ["redis-server"])  # the smaller of the two
    assert "Redis" in subprocess.check_output([programs.path_of("redis-server"), "-v"], text=True)


def test_postgresql_has_the_version_that_wrote_the_data_folders():
    version = subprocess.check_output([programs.path_of("postgres"), "--version"], text=True)
    assert f"(PostgreSQL) {programs.POSTGRES_VERSION}." in version


def test_a_folder_that_cannot_be_written_is_named_with_its_setting(monkeypatch):
    monkeypatch.setenv(programs.FOLDER_SETTING, "/dev/null/programs")
    with pytest.raises(CannotStart, match=r"into /dev/null/programs.*Set SURVEY_INBOX_PROGRAMS"):
        programs.path_of("postgres")
