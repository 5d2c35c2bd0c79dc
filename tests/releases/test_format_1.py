"""What is particular to the data of release 1.0.0."""

import pytest
from django.apps import apps
from django.contrib.auth.models import User

from inbox.access import permissions
from inbox.models import Message
from survey.models import hashes
from tests.releases.stored import FORMAT_1
from tests.support.driving import command, timeline

pytestmark = pytest.mark.usefixtures("upgraded")


@pytest.fixture
def release():
    return FORMAT_1


def test_the_dump_holds_every_kind_of_row():
    rows = FORMAT_1.read["rows"]
    assert all(rows.values())
    assert all(all(FORMAT_1.read["counts"][box].values()) for box in ("inbox", "outbox"))
    for column in ("dismissed_at", "parked_for", "outage_since", "remedy"):
        assert any(row[column] for row in rows["inbox.Message"])
    assert any(row["payload"] is None for row in rows["inbox.Message"])
    assert any(row["status"] == "RECEIVED" and not row["due_at"] for row in rows["inbox.Message"])


def test_the_old_groups_get_a_later_permission_and_keep_what_their_administrator_changed():
    permissions.grant(apps.get_app_config("survey"), ["delete_form"], ["delete_distribution"])
    assert User.objects.get(username="viewer").has_perms(
        ["survey.delete_form", "inbox.view_auditentry"]
    )
    operator = User.objects.get(username="operator")
    assert operator.has_perm("survey.delete_form")
    assert not operator.has_perm("survey.delete_distribution")


def test_old_failures_show_in_the_korean_console_and_requeue_by_their_cause(old_operator):
    korean = {"Accept-Language": "ko"}
    failures = old_operator.get("/admin/failures/", headers=korean)
    group = next(each for each in failures.context["groups"] if each["cause"].startswith("Form"))
    assert f"<b>{group['cause']}</b>" in failures.text
    page = old_operator.get(f"/admin/act/requeue/?{group['selection']}", headers=korean)
    form = {field.name: field.value() for field in page.context["form"].hidden_fields()}
    old_operator.post("/admin/act/requeue/", form | {"include_superseded": "on"}, headers=korean)
    assert not Message.objects.dead().filter(cause=group["cause"]).exists()


def test_an_old_void_is_found_in_the_audit_log_by_its_survey(old_operator):
    log = old_operator.get("/admin/inbox/auditentry/", {"q": "VOIDED"})
    assert [entry.action for entry in log.context["cl"].result_list] == ["void response"]
    assert f'<a href="/admin/timeline/{hashes.subject("VOIDED")}/">survey VOIDED</a>' in log.text


def test_an_old_notice_shows_its_number_only_if_that_cannot_have_changed(old_operator):
    standing, revoked = (
        old_operator.get(timeline(number)).text for number in ("ANSWERED", "VOIDED")
    )
    assert ("To •••" in standing, "To a number that is not kept" in revoked) == (True, True)


def test_a_superseded_failure_is_left_out_of_a_requeue():
    assert "Left out as superseded" in command("inbox_requeue", "--all-dead", "--box", "inbox")
