"""What can be held of deploy/survey-inbox.service without running systemd."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from config.environment import Environment
from config.home import Home
from standalone import programs, servers

UNIT = Path(__file__).parents[2] / "deploy" / "survey-inbox.service"


def value_of(name):
    [value] = re.findall(rf"^{name}=(.*)", UNIT.read_text(), re.MULTILINE)
    return value


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not on PATH")
def test_systemd_finds_no_fault_in_it(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/survey-inbox", sys.prefix))
    check = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (check.returncode, UNIT.name in check.stderr) == (0, False), check.stderr


def test_its_user_is_the_one_that_a_first_start_as_root_makes():
    assert value_of("User") == servers.SYSTEM_USER


def test_its_home_and_programs_are_in_folders_that_systemd_gives_that_user():
    home = value_of("Environment=SURVEY_INBOX_HOME")
    folder = value_of(f"Environment={programs.FOLDER_SETTING}")
    owned = [Path("/var/lib", name) for name in value_of("StateDirectory").split()]
    assert owned == [Path(home), Home(Path(home)).default_backup_folder]
    assert folder == f"/var/cache/{value_of('CacheDirectory')}"


def test_a_process_killed_for_memory_is_left_to_up():
    assert value_of("OOMPolicy") == "continue"


def test_up_has_time_to_stop_first_the_roles_and_then_the_servers():
    assert value_of("KillMode") == "mixed"
    assert int(value_of("TimeoutStopSec")) > 2 * Environment().INBOX_LEASE_SECONDS
