import json
import re
from functools import partial
from types import SimpleNamespace

import pytest

from testbed.waiting import eventually
from tests.support.driving import MESSAGE
from tests.support.installs import clear


@pytest.fixture(scope="module")
def backup(shared_stack, tmp_path_factory):
    """S-1 came before it, and S-2 after it."""
    stack, hospital = shared_stack, shared_stack.simulator.hospital
    file = str(tmp_path_factory.mktemp("backup") / "inbox.dump")
    stack.post(MESSAGE | {"sendYn": "N"})
    eventually(lambda: hospital.results and stack.is_drained())
    stack.post(MESSAGE | {"formCd": ""})
    report = stack.command("backup", file).stdout
    lost = stack.post(MESSAGE | {"srvyDrawupNo": "S-2", "sendYn": "N"}).json()["id"]
    eventually(lambda: len(hospital.results) == 2)
    clear(stack)
    return SimpleNamespace(
        file=file,
        secrets=str(stack.home / "secrets.env"),
        report=report,
        lost_id=lost,
        result_ids={result["resultId"] for result in hospital.results},
    )


@pytest.fixture(scope="module")
def restored(installs, backup):
    """At the second try, since a restore that fails must leave the home fit for another."""
    with installs.empty() as stack:
        restore = partial(stack.command, "restore", backup.file)
        stack.with_a_wrong_key = restore(check=False, ENCRYPTION_KEYS="w" * 32)
        stack.report = restore("--secrets", backup.secrets).stdout
        yield stack.up()


def test_a_backup_says_to_keep_the_keys(backup):
    assert "keep ENCRYPTION_KEYS" in backup.report


def test_a_home_in_use_is_not_restored_into(backup, stack):
    assert "empty home" in stack.command("restore", backup.file, check=False).stderr


def test_without_keys_a_restore_is_refused(backup, installs):
    with installs.empty() as new:
        assert "without its keys" in new.command("restore", backup.file, check=False).stderr


def test_with_a_wrong_key_a_restore_is_refused(restored):
    run = restored.with_a_wrong_key
    assert (run.returncode, "ENCRYPTION_KEYS lacks a key" in run.stderr) == (1, True)


def test_a_restore_says_what_is_missing(restored):
    assert re.search(r"from 20\S+ on is missing.*send again.*Erasures", restored.report, re.DOTALL)


def test_a_refused_request_comes_back_readable(restored):
    read = "print(RefusedRequest.objects.get().body)"
    assert MESSAGE["patno"] in restored.command("shell", "--command", read).stdout


def test_notices_are_paused_after_a_restore(restored):
    assert json.loads(restored.command("inbox_status", "--json").stdout)["paused"] == ["notices"]


def test_what_the_hospital_sends_again_gets_new_ids(backup, restored):
    hospital = restored.simulator.hospital
    ids = [restored.post(MESSAGE | {"srvyDrawupNo": n}).json()["id"] for n in ("S-1", "S-2")]
    assert min(ids) > backup.lost_id
    eventually(lambda: len(hospital.results) == 2, "their results")
    assert {each["resultCd"] for each in hospital.results} == {"RESENT", "REGISTERED"}
    assert not {each["resultId"] for each in hospital.results} & backup.result_ids


def test_a_file_that_is_no_backup_leaves_no_database_behind(backup, installs):
    with installs.empty() as new:
        run = new.command("restore", __file__, "--secrets", backup.secrets, check=False)
        assert (run.returncode, "pg_restore: error" in run.stderr) == (1, True)
        assert not (new.home / "postgres").exists()


def test_a_backup_from_a_shell_uses_the_running_stacks_programs(running, tmp_path):
    file = tmp_path / "inbox.dump"
    running.command("backup", str(file), SURVEY_INBOX_PROGRAMS="/dev/null/none-here")
    assert file.read_bytes().startswith(b"PGDMP")
