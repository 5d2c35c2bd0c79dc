"""The database that each release wrote, after today's migrations."""

import pytest
from django.conf import global_settings
from django.utils import timezone

from inbox.keys import keyring
from inbox.models import IdempotencyKey, Message
from survey.models import Assignment, Form, Recipient, UptakeShare, hashes
from survey.reporting.uptake import counting
from tests.releases import PASSWORD
from tests.releases.differences import assert_it_reads_the_same, differences
from tests.releases.stored import FORMAT_1, FORMAT_2
from tests.support.driving import command, post_body, work

pytestmark = pytest.mark.usefixtures("upgraded")


@pytest.fixture(params=[FORMAT_1, FORMAT_2], ids=lambda release: release.name)
def release(request):
    return request.param


def test_every_row_route_export_and_role_reads_the_same(release):
    assert_it_reads_the_same(release)


def test_the_comparison_allows_an_added_column_and_nothing_else(release):
    [row, *others] = then = release.read["rows"]["survey.Task"]
    assert list(differences([row | {"added": 1}, *others], then)) == []
    without_a_column = {name: value for name, value in row.items() if name != "closed_at"}
    for now in ([row | {"status": "?"}, *others], [without_a_column, *others], others):
        assert len(list(differences(now, then))) == 1


def test_it_reads_the_same_under_a_new_key(release, settings, configure):
    old_keys, new_key = settings.ENV.ENCRYPTION_KEYS, "a new key, of at least 32 characters"
    configure(ENCRYPTION_KEYS=[new_key, *old_keys], INBOX_SWEEP_SECONDS=0.01)
    keyring.hash_key.cache_clear()
    command("reencrypt")
    configure(ENCRYPTION_KEYS=[new_key])
    keyring.hash_key.cache_clear()
    assert_it_reads_the_same(release, but_for_tables=["inbox.KeyInUse", "inbox.AuditEntry"])


def test_every_old_message_that_has_its_bytes_has_a_reading():
    messages = Message.objects.filter(topic="registration")
    assert not messages.filter(payload__isnull=False, reading=None).exists()
    assert not messages.filter(payload=None, reading__isnull=False).exists()


def test_an_old_password_still_logs_in(client, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    login = {"username": "viewer", "password": PASSWORD}
    assert client.post("/admin/login/", login).status_code == 302


def test_every_timeline_opens_and_so_does_its_personal_data(old_operator):
    for subject in set(Message.objects.values_list("subject", flat=True)):
        assert old_operator.get(f"/admin/timeline/{subject}/").status_code == 200
    for number, words in (("ANSWERED", "어지러움"), ("RECEIVED", "박똠뷁")):
        reveal = f"/admin/timeline/{hashes.subject(number)}/reveal/"
        assert words in old_operator.post(reveal, {"reason": "A test"}).text


@pytest.mark.parametrize("term", ["ANSWERED", "P-ANSWERED", "M-ANSWERED"])
def test_an_old_survey_is_found_by_each_of_its_numbers(old_operator, term):
    page = old_operator.post("/admin/search/", {"term": term}, follow=True).text
    assert f"/admin/timeline/{hashes.subject('ANSWERED')}/" in page


def test_an_old_idempotency_key_still_gets_its_first_answer():
    IdempotencyKey.objects.update(created_at=timezone.now())
    first = IdempotencyKey.objects.get().message_id
    body = Message.objects.get(id=first).payload
    assert post_body(body, **{"Idempotency-Key": "k1"}).json()["id"] == first


def test_an_old_failure_is_mended_and_requeued(old_operator, outside):
    assert "Add form PAIN07" in old_operator.get("/admin/failures/").text
    Form.objects.create(code="PAIN07", title="Pain at night").groups.set(
        Form.objects.get(code="PAIN01").groups.all()
    )
    command("inbox_requeue", "--all-dead", "--box", "inbox")
    Message.objects.open().exclude(subject=hashes.subject("DEAD")).delete()
    work("registration")
    assert Recipient.objects.get(assignment__subject=hashes.subject("DEAD")).name == "DEAD"


def test_the_old_surveys_are_counted_and_exported(tmp_path):
    counting.catch_up()
    assert (
        UptakeShare.objects.count() == Assignment.objects.exclude(task__status="WITHDRAWN").count()
    )
    assert UptakeShare.objects.filter(is_answered=True, is_notified=True).exists()
    command("export_responses", "PAIN01", tmp_path / "old.csv", "--reason", "A test")
    assert "어지러움" in (tmp_path / "old.csv").read_text()


def test_an_old_patient_can_be_erased():
    assert "1 responses" in command("erase_patient", "P-ANSWERED")
    assert not Message.objects.filter(subject=hashes.subject("ANSWERED")).exists()
