"""A database that release 1.0.0 wrote, after today's migrations."""

import json
import subprocess

import psycopg
import pytest
from django.apps import apps
from django.conf import global_settings
from django.conf import settings as django_settings
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import Client, override_settings
from django.utils import timezone
from dotenv import dotenv_values

from inbox.access import permissions
from inbox.keys import keyring
from inbox.models import IdempotencyKey, Message
from standalone import programs
from survey import keys
from survey.models import Assignment, Form, Recipient, UptakeShare
from survey.uptake import counting
from tests.releases import format_1, reading
from tests.support.driving import command, post_body, timeline, work

READ = json.loads((format_1.FOLDER / "read.json").read_text())
DATABASE = "format_1"
GIVEN_SINCE = {
    "Viewer": "view_followup",
    "Operator": "delete_group export_responses follow_up help_to_answer record_decline "
    "view_followup",
}


@pytest.fixture(scope="module")
def _upgraded(django_db_setup, django_db_blocker):
    env, usual = django_settings.ENV, connection.settings_dict["NAME"]
    url = f"{env.DATABASE_URL.rpartition('/')[0]}/{DATABASE}"
    with psycopg.connect(env.DATABASE_URL, autocommit=True) as server:
        server.execute(f"DROP DATABASE IF EXISTS {DATABASE}")
        server.execute(f"CREATE DATABASE {DATABASE}")
    dump = format_1.FOLDER / "backup.dump"
    subprocess.run([programs.path_of("pg_restore"), f"--dbname={url}", dump], check=True)
    key = dotenv_values(format_1.FOLDER / "secrets.env")["ENCRYPTION_KEYS"]

    def switch_to(name):
        connection.close()
        connection.settings_dict["NAME"] = name
        keyring.hash_key.cache_clear()
        ContentType.objects.clear_cache()  # each database has ids of its own

    with override_settings(ENV=env.model_copy(update={"ENCRYPTION_KEYS": [key]})):
        switch_to(DATABASE)
        try:
            with django_db_blocker.unblock():
                command("migrate")
            yield
        finally:
            switch_to(usual)


@pytest.fixture(autouse=True)
def _in_the_releases_database(_upgraded, db):
    pass


def as_the_release_knew_it(now, then):
    """`now`, without the tables, columns and fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_the_release_knew_it(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_the_release_knew_it, now, then))
    return now


def assert_it_reads_the_same():
    now = reading.everything()
    for role, permissions_added in GIVEN_SINCE.items():
        for permission in permissions_added.split():
            now["people"][role]["may"].remove(permission)
    now = as_the_release_knew_it(now, READ)
    for part, then in READ.items():
        assert now[part] == then


def test_the_dump_holds_every_kind_of_row():
    rows = READ["rows"]
    assert all(rows.values())
    assert all(all(READ["counts"][box].values()) for box in ("inbox", "outbox"))
    for column in ("dismissed_at", "parked_for", "outage_since", "remedy"):
        assert any(row[column] for row in rows["inbox.Message"])
    assert any(row["payload"] is None for row in rows["inbox.Message"])
    assert any(row["status"] == "RECEIVED" and not row["due_at"] for row in rows["inbox.Message"])


def test_every_row_route_export_and_role_reads_the_same():
    assert_it_reads_the_same()


def test_the_old_groups_get_a_later_permission_and_keep_what_their_administrator_changed():
    permissions.grant(apps.get_app_config("survey"), ["delete_form"], ["delete_distribution"])
    assert User.objects.get(username="viewer").has_perms(
        ["survey.delete_form", "inbox.view_auditentry"]
    )
    operator = User.objects.get(username="operator")
    assert operator.has_perm("survey.delete_form")
    assert not operator.has_perm("survey.delete_distribution")


def test_it_reads_the_same_under_a_new_key(settings, configure):
    old_keys, new_key = settings.ENV.ENCRYPTION_KEYS, "a new key, of at least 32 characters"
    configure(ENCRYPTION_KEYS=[new_key, *old_keys], INBOX_SWEEP_SECONDS=0.01)
    keyring.hash_key.cache_clear()
    command("reencrypt")
    configure(ENCRYPTION_KEYS=[new_key])
    now = reading.everything()
    for model in set(READ["rows"]) - {"inbox.KeyInUse", "inbox.AuditEntry"}:
        then = READ["rows"][model]
        assert as_the_release_knew_it(now["rows"][model], then) == then


def test_rolling_the_migrations_back_and_forth_changes_nothing():
    command("migrate", "logins", "zero")
    command("migrate", "inbox", "0002")
    command("migrate", "survey", "0001")
    command("migrate")
    assert_it_reads_the_same()


@pytest.fixture
def operator():
    client = Client()
    client.force_login(
        User.objects.get(username="operator"), "django.contrib.auth.backends.ModelBackend"
    )
    return client


def test_an_old_password_still_logs_in(client, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    login = {"username": "viewer", "password": format_1.PASSWORD}
    assert client.post("/admin/login/", login).status_code == 302


def test_every_timeline_opens_and_so_does_its_personal_data(operator):
    for subject in set(Message.objects.values_list("subject", flat=True)):
        assert operator.get(f"/admin/timeline/{subject}/").status_code == 200
    for number, words in (("ANSWERED", "어지러움"), ("RECEIVED", "박똠뷁")):
        reveal = f"/admin/timeline/{keys.subject(number)}/reveal/"
        assert words in operator.post(reveal, {"reason": "A test"}).text


def test_old_failures_show_in_the_korean_console_and_requeue_by_their_cause(operator):
    korean = {"Accept-Language": "ko"}
    failures = operator.get("/admin/failures/", headers=korean)
    group = next(each for each in failures.context["groups"] if each["cause"].startswith("Form"))
    assert f"<b>{group['cause']}</b>" in failures.text
    page = operator.get(f"/admin/act/requeue/?{group['selection']}", headers=korean)
    form = {field.name: field.value() for field in page.context["form"].hidden_fields()}
    operator.post("/admin/act/requeue/", form | {"include_superseded": "on"}, headers=korean)
    assert not Message.objects.dead().filter(cause=group["cause"]).exists()


@pytest.mark.parametrize("term", ["ANSWERED", "P-ANSWERED", "M-ANSWERED"])
def test_an_old_survey_is_found_by_each_of_its_numbers(operator, term):
    page = operator.post("/admin/search/", {"term": term}, follow=True).text
    assert f"/admin/timeline/{keys.subject('ANSWERED')}/" in page


def test_an_old_void_is_found_in_the_audit_log_by_its_survey(operator):
    log = operator.get("/admin/inbox/auditentry/", {"q": "VOIDED"})
    assert [entry.action for entry in log.context["cl"].result_list] == ["void response"]
    assert f'<a href="/admin/timeline/{keys.subject("VOIDED")}/">survey VOIDED</a>' in log.text


def test_an_old_notice_shows_its_number_only_if_that_cannot_have_changed(operator):
    standing, revoked = (operator.get(timeline(number)).text for number in ("ANSWERED", "VOIDED"))
    assert ("To •••" in standing, "To a number that is not kept" in revoked) == (True, True)


def test_an_old_idempotency_key_still_gets_its_first_answer():
    IdempotencyKey.objects.update(created_at=timezone.now())
    first = IdempotencyKey.objects.get().message_id
    body = Message.objects.get(id=first).payload
    assert post_body(body, **{"Idempotency-Key": "k1"}).json()["id"] == first


def test_an_old_failure_is_mended_and_requeued(operator, simulator):
    assert "Add form PAIN07" in operator.get("/admin/failures/").text
    Form.objects.create(code="PAIN07", title="Pain at night").groups.set(
        Form.objects.get(code="PAIN01").groups.all()
    )
    assert "Left out as superseded" in command("inbox_requeue", "--all-dead", "--box", "inbox")
    Message.objects.open().exclude(subject=keys.subject("DEAD")).delete()
    work("registration")
    assert Recipient.objects.get(assignment__subject=keys.subject("DEAD")).name == "DEAD"


def test_the_old_surveys_are_counted_and_exported(tmp_path):
    counting.catch_up()
    assert UptakeShare.objects.count() == Assignment.objects.count()
    assert UptakeShare.objects.filter(is_answered=True, is_notified=True).exists()
    command("export_responses", "PAIN01", tmp_path / "old.csv", "--reason", "A test")
    assert "어지러움" in (tmp_path / "old.csv").read_text()


def test_an_old_patient_can_be_erased():
    assert "1 responses" in command("erase_patient", "P-ANSWERED")
    assert not Message.objects.filter(subject=keys.subject("ANSWERED")).exists()
