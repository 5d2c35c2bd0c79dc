"""How the programs of an install are kept running, and how they end."""

import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import psycopg
import pytest

from standalone.supervisor import Program, Supervisor
from testbed.waiting import DEADLINE_SECONDS, eventually
from tests.support.driving import MESSAGE

ORPHANED_BEFORE_THE_TIE = """
import os, signal
from standalone.supervisor import tie_to_this_process
from testbed.waiting import eventually

parent, tie = os.getpid(), tie_to_this_process(signal.SIGKILL)
if not os.fork():
    eventually(lambda: os.getppid() != parent)
    print("orphaned", flush=True)
    tie()
    print("still running")
"""


def descendants(stack):
    return psutil.Process(stack.process.pid).children(recursive=True)


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != "zombie"

    return list(filter(is_alive, processes))


def test_a_program_that_dies_is_started_again(running):
    web = running.programs()["web"]
    running.signal("web", signal.SIGKILL, children=False)
    eventually(lambda: running.programs()["web"] != web, "a new web")
    running.wait_until_ready(running.url, running.process)
    assert running.post(MESSAGE).status_code == 200


def test_beat_stops_when_the_signal_finds_it_in_a_query(running):
    beat = running.programs()["beat"]
    with psycopg.connect(running.setting("DATABASE_URL")) as blocker:
        blocker.execute("LOCK django_celery_beat_periodictasks")
        eventually(lambda: running.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        running.signal("beat", signal.SIGTERM)
    eventually(lambda: running.programs()["beat"] != beat, "beat to end")
    assert "beat ended (0)" in running.log.read_text()


@pytest.fixture(scope="module")
def interrupted(installs):
    """An install that Ctrl-C stopped while a message waited."""
    with installs.migrated() as stack:
        stack.up().sql("INSERT INTO inbox_pause (topic) VALUES ('registration')")
        stack.waiting_id = stack.post(MESSAGE).json()["id"]
        processes = descendants(stack)
        stack.process.send_signal(signal.SIGINT)
        stack.process.wait(DEADLINE_SECONDS)
        stack.survivors = alive(processes)
        yield stack


def test_ctrl_c_ends_every_program(interrupted):
    assert (interrupted.process.returncode, interrupted.survivors) == (0, [])


def test_a_command_says_that_nothing_is_running(interrupted):
    assert "No stack is running" in interrupted.command("inbox_status", check=False).stderr


def test_the_next_start_completes_the_message_and_leaves_nothing_if_killed(installs, interrupted):
    status = f"/api/legacy/messages/{interrupted.waiting_id}"
    with installs.copied(interrupted.home) as stack:
        assert stack.up().http.get(status).json()["status"] == "RECEIVED"
        stack.sql("DELETE FROM inbox_pause")
        eventually(lambda: stack.http.get(status).json()["status"] == "COMPLETED")

        processes = descendants(stack)
        stack.signal("beat", signal.SIGSTOP)  # even a hung program must go
        stack.process.kill()
        with suppress(TimeoutError):
            eventually(lambda: not alive(processes))
        assert [each.cmdline() for each in alive(processes)] == []


def test_a_child_ends_if_its_parent_died_before_they_were_tied():
    assert subprocess.check_output([sys.executable, "-c", ORPHANED_BEFORE_THE_TIE]) == b"orphaned\n"


def test_a_pid_file_that_cannot_be_written_ends_nothing_and_is_written_later(tmp_path):
    pid_file = tmp_path / "pids.json"
    pid_file.with_suffix(".new").symlink_to("/dev/full")
    with Supervisor(grace_seconds=60, pid_file=pid_file) as supervisor:
        supervisor.start(Program("sleeper", ["sleep", "600"]))
        assert not pid_file.exists()
        pid_file.with_suffix(".new").unlink()
        supervisor.wait_until(pid_file.exists, "The pid file")
        assert "sleeper" in pid_file.read_text()
