from django.contrib.auth.models import Group, User

from inbox.access import audit
from inbox.models import AuditEntry


def test_changes_to_who_may_do_what_are_audited(admin_client):
    admin_client.post("/admin/auth/group/add/", {"name": "Night shift"})
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.action, entry.detail) == ("admin", "add group", "Night shift")


def test_a_change_and_a_deletion_are_audited_too(admin_client):
    url = f"/admin/auth/group/{Group.objects.get(name='Viewer').pk}"
    admin_client.post(f"{url}/change/", {"name": "Ward"})
    admin_client.post(f"{url}/delete/", {"post": "yes"})
    change, deletion = AuditEntry.objects.order_by("id")
    assert change.detail.startswith("Ward: Changed Name, Permissions (taken ")
    assert "Can see the dashboard" in change.detail
    assert (deletion.action, deletion.detail) == ("delete group", "Ward")


def test_a_change_of_role_says_what_was_given_and_taken_and_is_found_by_it(admin_client, viewer):
    user, role = User.objects.get(username="viewer"), Group.objects.get(name="Operator")
    page = f"/admin/auth/user/{user.pk}/change/"
    joined = {"date_joined_0": "2026-01-01", "date_joined_1": "09:00"}
    admin_client.post(page, {"username": "viewer", "groups": role.pk, **joined})
    log = admin_client.get("/admin/inbox/auditentry/", {"q": "operator"}).text
    assert "Active (off), Staff status (off), Groups (given Operator; taken Viewer)" in log
    assert f'<a href="{page}">viewer</a>' in log


def test_an_action_on_many_rows_lists_each_in_any_language(admin_client):
    ids = range(10**9, 10**9 + 20_000)
    audit.record_each(audit.Actor("operator", "127.0.0.1"), "requeue", ids)
    entry = AuditEntry.objects.get()
    assert entry.detail.count("#") == len(ids)
    found = admin_client.get("/admin/inbox/auditentry/", {"q": f"#{ids[-1]}"})
    assert list(found.context["cl"].result_list) == [entry]
    address = f"/admin/inbox/auditentry/{entry.pk}/change/"
    in_korean = admin_client.get(address, headers={"Accept-Language": "ko"}).text
    assert f"#{ids[-1]}" in in_korean
    assert "20000 rows" not in in_korean
