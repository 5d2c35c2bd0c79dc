import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from inbox.access import audit
from inbox.models import CopyMark, Heartbeat, Message, Pause, Restore
from standalone.restoring import securing
from survey.catalogue import versions
from survey.models import Erasure, Form, GuestAccount, Notice, Schedule, Task
from survey.notices import scheduling
from survey.patients import declines
from survey.privacy import erasure
from tests.support.correcting import link_of
from tests.support.driving import PATIENT, age, codes, command, notify, send, work

pytestmark = pytest.mark.django_db

EARLIER, LATER = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def last_ids():
    with connection.cursor() as cursor:
        cursor.execute("SELECT sequencename, coalesce(last_value, 0) FROM pg_sequences")
        return dict(cursor.fetchall())


def set_ids(ids):
    with connection.cursor() as cursor:
        for name, value in ids.items():
            cursor.execute("SELECT setval(%s, %s)", [name, max(1, value)])


@pytest.fixture(autouse=True)
def _ids_put_back(db):
    """No rollback undoes a skip."""
    before = last_ids()
    yield
    set_ids(before)


def restore_and_resume():
    command("after_restore")
    Pause.objects.all().delete()


@pytest.mark.parametrize(("beat_at", "received_at"), [(EARLIER, LATER), (LATER, EARLIER)])
@pytest.mark.parametrize("flags", [[], ["--point-in-time"]])
def test_a_restore_says_from_when_to_send_again(beat_at, received_at, flags):
    Heartbeat.objects.create(chore="inbox.sweep", at=beat_at)
    kept = send()
    Message.objects.update(received_at=received_at)

    report = command("after_restore", *flags)

    assert datetime.fromisoformat(re.search(r"from (\S+) on is", report)[1]) == LATER
    assert (f"except those that got these ids: {kept}." in report) == (received_at == LATER)
    assert Pause.objects.get().topic == "notices"


def test_every_sequence_skips_and_a_later_restore_of_the_same_backup_skips_further():
    Heartbeat.objects.create(chore="inbox.sweep", at=timezone.now())
    backed_up = last_ids()
    command("after_restore")
    first = last_ids()
    set_ids(backed_up)
    age(Heartbeat.objects.all(), "at", hours=1)
    command("after_restore")
    second = last_ids()

    assert all(backed_up[name] + 1000 <= first[name] < second[name] - 3000 for name in first)


def test_a_lost_version_of_a_form_does_not_share_its_number(simulator):
    live = Form.objects.get(code="PAIN01").questionnaire
    assert versions.number_after(live) == 2
    at = live.imported_at + timedelta(hours=3)
    Restore.objects.create(complete_until=live.imported_at, at=at)
    assert versions.number_after(live) == 15


@pytest.mark.django_db(transaction=True)
def test_a_role_notices_a_restored_dump_by_itself_and_only_once():
    securing.secure_if_restored_from_a_dump()
    securing.secure_if_restored_from_a_dump()
    assert not Restore.objects.exists()

    CopyMark.objects.get().save()  # as a restore writes each row anew
    securing.secure_if_restored_from_a_dump()
    securing.secure_if_restored_from_a_dump()
    assert (Restore.objects.count(), Pause.objects.get().topic) == (1, "notices")


def lose_the_notices():
    Message.objects.filter(topic="notices").delete()
    Schedule.objects.update(notice=None)
    Notice.objects.all().delete()


def test_a_lost_notice_is_found_at_the_provider_and_its_link_works(simulator, client):
    send()
    notify()
    lose_the_notices()
    restore_and_resume()
    notify()

    [sent] = simulator.alimtalk.messages
    assert Notice.objects.get().receipt == sent["requestId"]
    assert client.get(link_of(sent)).status_code == 200


def test_a_lost_notice_is_found_more_than_a_month_after_the_backup(simulator):
    send()
    notify()
    lose_the_notices()
    Restore.objects.create(complete_until=timezone.now() - timedelta(days=45))
    notify()
    assert (len(simulator.alimtalk.messages), Notice.objects.get().state) == (1, "ACCEPTED")


def test_a_lost_send_and_resend_that_come_again_together_find_the_newer_notice(simulator, client):
    for _ in range(2):
        age(Notice.objects.all(), "accepted_at", hours=1)
        send()
        notify()
    lose_the_notices()
    restore_and_resume()
    notify()

    _, newer = simulator.alimtalk.messages
    assert client.get(link_of(newer)).status_code == 200


def test_the_hospital_does_not_hear_that_a_lost_notice_failed(simulator):
    account = notify_and_lose()
    declines.record(declines.Scope.ALL, declines.Addressee.of(account), audit.shell_user())
    notify()
    work()
    assert codes(simulator.hospital) == ["REGISTERED"]


def test_a_lost_notice_that_expires_in_the_pause_is_not_reported_as_certainly_unsent(simulator):
    send()
    notify()
    lose_the_notices()
    command("after_restore")
    age(Task.objects.all(), "expires_at", days=15)
    notify()
    notify()

    assert "may have reached the patient" in simulator.hospital.results[-1]["reason"]


def notify_and_lose():
    send()
    notify()
    lose_the_notices()
    restore_and_resume()
    return GuestAccount.objects.get()


def test_a_resend_after_a_restore_still_goes_out(simulator):
    send()
    notify()
    restore_and_resume()
    age(Notice.objects.all(), "accepted_at", hours=1)
    send()
    notify()
    assert len({link_of(each) for each in simulator.alimtalk.messages}) == 2


def notify_twice_and_lose_the_resend():
    send()
    notify()
    [backed_up] = Schedule.objects.all()
    age(Notice.objects.all(), "accepted_at", hours=1)
    send()
    notify()
    backed_up.save()
    Notice.objects.exclude(pk=backed_up.notice_id).delete()
    command("after_restore")


def test_a_lost_resend_that_is_repeated_during_the_pause_sends_nothing(simulator, client):
    notify_twice_and_lose_the_resend()
    send()
    work()
    Pause.objects.all().delete()
    notify()

    _, lost = simulator.alimtalk.messages
    assert client.get(link_of(lost)).status_code == 200


@pytest.mark.parametrize("is_paused_again", [False, True])
def test_a_resend_after_the_pause_is_not_taken_for_a_lost_one(simulator, is_paused_again):
    notify_twice_and_lose_the_resend()
    Pause.objects.all().delete()
    if is_paused_again:
        Pause.objects.create(topic="notices")
    send()
    work()
    Pause.objects.all().delete()
    notify()

    assert len({link_of(each) for each in simulator.alimtalk.messages}) == 3


def test_a_survey_registered_again_after_an_erasure_gets_a_new_link(simulator, client):
    send()
    notify()
    erasure.erase(PATIENT, audit.shell_user())
    send()
    notify()
    statuses = [client.get(link_of(each)).status_code for each in simulator.alimtalk.messages]
    assert statuses == [404, 200]


def test_an_erasure_is_repeated_though_the_patient_has_open_messages(simulator):
    send()
    work()
    scheduling.queue_due_notices()
    key = Message.objects.open().get().owner_key

    assert erasure.erase_again(Erasure(key, timezone.now()), set()) == []

    assert (Message.objects.count(), Notice.objects.count()) == (0, 0)
    assert Erasure.objects.get().patient_key == key


def test_the_record_of_an_erasure_lasts_as_long_as_the_audit_log(simulator):
    send()
    notify()
    erasure.erase(PATIENT, audit.shell_user())
    age(Erasure.objects.all(), "at", days=729)
    command("inbox_purge")
    assert Erasure.objects.exists()
    age(Erasure.objects.all(), "at", days=2)
    command("inbox_purge")
    assert not Erasure.objects.exists()
