"""The backups of a running install, whose clock for copies is a few seconds long."""

import shutil
import signal

import pytest

from simulator.settings import pager_url
from standalone.backups import state
from standalone.backups.folder import Folder
from testbed.waiting import eventually
from tests.support.driving import MESSAGE

SECONDS_KEPT = 7 * 20


@pytest.fixture(scope="module")
def install(installs):
    with installs.migrated(BACKUP_KEEP_DAYS=str(SECONDS_KEPT / 86400)) as stack:
        stack.environ["ALERT_URLS"] = pager_url(stack.simulator.url)
        stack.backups = Folder(stack.folder / "home-backups")
        yield stack.up()


def health(stack):
    return stack.http.get("/health").json()


def wait_until_backed_up(stack):
    [(now,)] = stack.sql("SELECT clock_timestamp()")
    eventually(lambda: health(stack)["backup_log_timestamp_seconds"] > now.timestamp() + 5)
    eventually(lambda: all(health(stack)[part] == "ok" for part in state.FAILING))


def is_alerted(stack, words):
    return any(
        words in each["message"] and "Recovered" not in each["message"]
        for each in stack.simulator.alerts
    )


def test_a_copy_is_restored_and_checked_by_the_clock(install):
    eventually(lambda: health(install)["backup_check_timestamp_seconds"], "a check")
    assert any(copy.is_checked for copy in install.backups.copies())


def test_the_series_goes_on_after_postgres_is_killed(install):
    wait_until_backed_up(install)
    series, old = install.backups.series()[-1], install.programs()["postgres"]
    install.signal("postgres", signal.SIGKILL)
    eventually(lambda: install.programs()["postgres"] != old and "backup_log" in health(install))
    wait_until_backed_up(install)
    assert install.backups.series()[-1] == series


def test_a_folder_that_cannot_be_written_is_alerted_and_stops_no_intake(install):
    wait_until_backed_up(install)
    install.simulator.alerts.clear()
    moved = install.backups.path.rename(install.folder / "moved")
    eventually(lambda: _replace_with_a_file(install.backups.path))
    eventually(lambda: is_alerted(install, "not being backed up"), "the alert")
    assert (health(install)["backup_log"], install.post(MESSAGE).status_code) == ("failing", 200)

    install.backups.path.unlink()
    wait_until_backed_up(install)
    assert install.backups.copies()
    assert len(install.sql("SELECT slot_name FROM pg_replication_slots")) == 1
    shutil.rmtree(moved)


def _replace_with_a_file(path):
    """The keeper may make the folder again at any moment."""
    shutil.rmtree(path, ignore_errors=True)
    path.touch()
    return path.is_file()


def test_a_damaged_copy_is_alerted_and_replaced(install):
    wait_until_backed_up(install)
    install.simulator.alerts.clear()

    def spoil_the_copies():
        for copy in install.backups.copies()[-1:]:
            if not copy.is_checked:
                copy.archive.write_bytes(b"spoilt")
        return is_alerted(install, "trial restore")

    eventually(spoil_the_copies, "the alert")
    wait_until_backed_up(install)
