"""One install's life, the loss of its home, and the restores of its backup folder."""

import re
import shutil
import signal
from types import SimpleNamespace

import pytest

from simulator.patients import send_answers
from standalone.backups.folder import Folder
from survey.models import Concern
from testbed.waiting import eventually
from tests.support.correcting import link_of
from tests.support.driving import MESSAGE
from tests.support.patient import ANSWERS, URGENT

BY_STAFF = """
from inbox.access import audit
from survey.models import GuestAccount, hashes
from survey.patients import consents, declines
for number in ("00000004", "00000011"):
    patient = declines.Addressee(hashes.patient(number))
    declines.record(declines.Scope.ALL, patient, audit.shell_user())
account = GuestAccount.objects.get(patient_key=hashes.patient("00000008"))
[code] = consents.current_by_code(Assignment.objects.filter(recipient__account=account))
consents.withdraw(account, code, audit.shell_user())
"""


def dispatch(number):
    patient = {"patno": f"{number:08}", "mblNo": f"010-0000-{number:04}"}
    return MESSAGE | patient | {"srvyDrawupNo": f"S-{number}", "msgId": f"M-{number}"}


def now_in(stack):
    return stack.sql("SELECT clock_timestamp()")[0][0]


def wait_for_the_backup(stack, folder):
    moment = now_in(stack)
    eventually(lambda: folder.copies() and folder.series()[-1].last_moment() > moment, "the log")


def settle(stack):
    eventually(stack.is_settled, "the work to finish")


@pytest.fixture(scope="module")
def lost(installs, tmp_path_factory):
    """At the moment `earlier`, patient 8 has answered, and the others' notices wait.

    They go out. Then 2 answers urgently, 3 is erased, 4 declines, 5 dies, 6 and 7 are new,
    8 withdraws a consent, 9 is a wrong number, and 10 is merged into 11, who declines.
    Last, a table goes missing.
    """
    kept = tmp_path_factory.mktemp("kept")
    folder = Folder(kept / "backups")
    with installs.migrated(BACKUP_FOLDER=str(folder.path)) as stack:
        stack.up().with_sample_forms(with_urgent_answers=True)
        sent = stack.simulator.alimtalk.messages
        stack.post(dispatch(8) | {"srvyNo": "SV1"})
        assert send_answers(stack.http, link_of(eventually(lambda: sent)[0]), ANSWERS).is_redirect
        settle(stack)
        stack.sql("INSERT INTO inbox_pause (topic) VALUES ('notices')")
        for number in (1, 2, 3, 4, 5, 9, 10):
            stack.post(dispatch(number))
        eventually(stack.is_drained)
        wait_for_the_backup(stack, folder)
        stack.command("backup", str(kept / "inbox.dump"))
        earlier = now_in(stack)

        stack.sql("DELETE FROM inbox_pause")
        settle(stack)
        links = {int(each["recipientNo"][-4:]): link_of(each) for each in sent}
        assert send_answers(stack.http, links[2], URGENT).status_code == 303
        stack.post({"msgType": "DECEASED", "patno": "00000005"})
        stack.post({"msgType": "MERGE", "patno": "00000011", "priorPatno": "00000010"})
        stack.post(dispatch(6))
        stack.http.post(f"{links[9]}?not_me", data={"choice": "not_me"})
        settle(stack)
        stack.command("erase_patient", "00000003")
        stack.command("shell", "--command", BY_STAFF)
        [(follow_up,)] = stack.sql("SELECT id FROM survey_followup")
        stack.sql("ALTER TABLE survey_review RENAME TO dropped_by_mistake")
        last_id = stack.post(dispatch(7) | {"sendYn": "N"}).json()["id"]
        wait_for_the_backup(stack, folder)
        stack.process.send_signal(signal.SIGKILL)
        shutil.copy(stack.home / "secrets.env", kept)
    return SimpleNamespace(
        folder=folder,
        dump=str(kept / "inbox.dump"),
        secrets=str(kept / "secrets.env"),
        earlier=earlier,
        sent=sent,
        links=links,
        follow_up=follow_up,
        last_id=last_id,
    )


def restore(stack, lost, source, *options, **settings):
    return stack.command("restore", str(source), "--secrets", lost.secrets, *options, **settings)


@pytest.fixture(params=["to_a_chosen_time", "from_a_dump"])
def earlier(request, lost):
    """Two fixtures, since shuffled tests would build one with parameters again and again."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def to_a_chosen_time(installs, lost):
    yield from resumed(installs, lost, lost.folder.path, "--until", lost.earlier.isoformat())


@pytest.fixture(scope="module")
def from_a_dump(installs, lost):
    yield from resumed(installs, lost, lost.dump, BACKUP_FOLDER=str(lost.folder.path))


def resumed(installs, lost, source, *options, **settings):
    """Restored to the moment `earlier`, and resumed. The hospital has sent S-6 again."""
    with installs.empty() as stack:
        stack.simulator.alimtalk.messages += lost.sent
        stack.report = restore(stack, lost, source, *options, **settings).stdout
        stack.up().post(dispatch(6))
        stack.sql("DELETE FROM inbox_pause")
        settle(stack)
        yield stack


def test_nobody_is_messaged_twice(earlier, lost):
    assert earlier.simulator.alimtalk.messages == lost.sent
    accepted = earlier.sql("SELECT count(*) FROM survey_notice WHERE accepted_at IS NOT NULL")
    assert accepted == [(6,)]  # patients 1, 2, 4, 6, 8 and 10


def test_a_link_that_was_sent_since_works(earlier, lost):
    assert "Have you had any pain?" in earlier.http.get(lost.links[1]).text


def test_no_id_of_a_lost_follow_up_is_used_again(earlier, lost):
    assert send_answers(earlier.http, lost.links[2], URGENT).status_code == 303
    assert earlier.sql("SELECT id > %s FROM survey_followup", lost.follow_up) == [(True,)]


def test_erasures_declines_deaths_and_withdrawals_hold(earlier, lost):
    assert earlier.http.get("/api/legacy/surveys/S-3").status_code == 404
    assert "call the hospital" in earlier.http.get(f"{lost.links[3]}?lang=en").text
    assert earlier.sql("SELECT count(*) FROM survey_decline") == [(3,)]  # 4, 10 and 11
    assert earlier.sql("SELECT kind FROM survey_concern") == [(Concern.Kind.WRONG_NUMBER,)]
    assert earlier.sql("SELECT count(*) FROM survey_task WHERE status = 'DECEASED'") == [(1,)]
    assert "1 erasures, 3 declines and wrong numbers, 1 deaths and 1 withdrawals" in earlier.report


def test_the_output_lists_what_was_lost(earlier, lost):
    messages = re.findall(r"^    #\d+ \S+ (.*)$", earlier.report, re.MULTILINE)
    assert messages == ["DECEASED", "MERGE", "SEND S-6 M-6", "SEND S-7 M-7"]
    assert re.search(r"1 URGENT follow-ups.*: S-2$", earlier.report, re.MULTILINE)
    assert "WARNING: The later entries on the list for review cannot be read" in earlier.report


def test_a_restored_install_backs_itself_up_anew(earlier):
    folder = Folder(earlier.folder / "home-backups")
    wait_for_the_backup(earlier, folder)
    eventually(lambda: earlier.http.get("/health").json()["backup_log_timestamp_seconds"])


def test_the_last_moment_has_all_that_was_acknowledged(installs, lost):
    with installs.empty() as stack:
        report = restore(stack, lost, lost.folder.path).stdout
        assert "WARNING" not in report
        assert re.search(rf"send again .* except .* {lost.last_id}\.", report)
        assert stack.up().sql("SELECT id FROM inbox_message WHERE id = %s", lost.last_id)
        assert stack.sql("SELECT id FROM survey_followup") == [(lost.follow_up,)]


def test_a_damaged_log_is_restored_as_far_as_it_goes_and_named(installs, lost, tmp_path):
    folder = Folder(shutil.copytree(lost.folder.path, tmp_path / "backups"))
    [series] = folder.series()
    with series.segments()[-1].open("r+b") as segment:
        segment.seek(series.reached().position % 2**24 // 2)
        segment.write(bytes(2**16))
    with installs.empty() as stack:
        assert "damaged or incomplete" in restore(stack, lost, folder.path).stdout


def test_a_damaged_copy_is_named_and_leaves_no_database(installs, lost, tmp_path):
    folder = Folder(shutil.copytree(lost.folder.path, tmp_path / "backups"))
    folder.copies()[0].archive.write_bytes(b"spoilt")
    with installs.empty() as stack:
        run = restore(stack, lost, folder.path, check=False)
        assert (run.returncode, "cannot be restored" in run.stdout) == (1, True)
        assert not (stack.home / "postgres").exists()


def test_a_time_before_the_oldest_copy_is_refused(installs, lost):
    with installs.empty() as stack:
        run = restore(stack, lost, lost.folder.path, "--until", "2020-01-31 14:05", check=False)
        assert "go back only to" in run.stderr


def test_an_empty_home_does_not_start_beside_its_backups(installs, lost):
    with installs.empty(BACKUP_FOLDER=str(lost.folder.path)) as stack:
        assert "survey-inbox restore" in stack.command("up", check=False).stderr
        assert not (stack.home / "secrets.env").exists()
