import json
import re
from types import SimpleNamespace

import pytest

from testbed.stack import stop
from testbed.waiting import eventually
from tests.support.driving import MESSAGE


@pytest.fixture(scope="module")
def backup(installs):
    """Of an install that has stopped since. S-1 came before the backup, and S-2 after it."""
    with installs.migrated() as stack:
        hospital = stack.up().simulator.hospital
        stack.post(MESSAGE | {"sendYn": "N"})
        eventually(lambda: hospital.results)
        report = stack.command("backup", "inbox.dump").stdout
        lost = stack.post(MESSAGE | {"srvyDrawupNo": "S-2", "sendYn": "N"}).json()["id"]
        eventually(lambda: len(hospital.results) == 2)
        stop(stack.process)
        yield SimpleNamespace(
            file=str(stack.folder / "inbox.dump"),
            keys=["--secrets", str(stack.home / "secrets.env")],
            report=report,
            lost_id=lost,
            result_ids={result["resultId"] for result in hospital.results},
        )


@pytest.fixture
def new(installs):
    with installs.empty() as stack:
        yield stack


@pytest.fixture(scope="module")
def restored(installs, backup):
    with installs.empty() as stack:
        stack.report = stack.command("restore", backup.file, *backup.keys).stdout
        yield stack.up()


def test_a_backup_says_to_keep_the_keys(backup):
    assert "keep ENCRYPTION_KEYS" in backup.report


def test_a_home_in_use_is_not_restored_into(backup, stack):
    assert "empty home" in stack.command("restore", backup.file, check=False).stderr


def test_without_the_right_keys_a_restore_is_refused_and_can_be_repeated(backup, new):
    assert "without its keys" in new.command("restore", backup.file, check=False).stderr
    assert new.command("restore", backup.file, check=False, ENCRYPTION_KEYS="w" * 32).returncode
    assert new.command("restore", backup.file, *backup.keys).returncode == 0


def test_a_restore_says_what_is_missing(restored):
    assert re.search(r"from 20\S+ on is missing.*send again.*Erasures", restored.report, re.DOTALL)


def test_notices_are_paused_after_a_restore(restored):
    assert json.loads(restored.command("inbox_status", "--json").stdout)["paused"] == ["notices"]


def test_what_the_hospital_sends_again_gets_new_ids(backup, restored):
    hospital = restored.simulator.hospital
    ids = [restored.post(MESSAGE | {"srvyDrawupNo": n}).json()["id"] for n in ("S-1", "S-2")]
    assert min(ids) > backup.lost_id

    def new_results():
        return [each for each in hospital.results if each["resultId"] not in backup.result_ids]

    eventually(lambda: len(new_results()) == 2, "results under new ids")
    assert {each["resultCd"] for each in new_results()} == {"RESENT", "REGISTERED"}
