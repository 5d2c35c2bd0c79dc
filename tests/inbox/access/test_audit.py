from django.contrib.auth.models import Group

from inbox.models import AuditEntry


def test_changes_to_who_may_do_what_are_audited(admin_client):
    admin_client.post("/admin/auth/group/add/", {"name": "Night shift"})
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.action, entry.detail) == ("admin", "add group", "Night shift")


def test_a_change_and_a_deletion_are_audited_too(admin_client):
    url = f"/admin/auth/group/{Group.objects.get(name='Viewer').pk}"
    admin_client.post(f"{url}/change/", {"name": "Ward"})
    admin_client.post(f"{url}/delete/", {"post": "yes"})
    assert list(AuditEntry.objects.order_by("id").values_list("action", "detail")) == [
        ("change group", "Ward: Changed Name and Permissions."),
        ("delete group", "Ward"),
    ]
