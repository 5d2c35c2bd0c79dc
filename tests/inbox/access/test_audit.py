from inbox.models import AuditEntry


def test_changes_to_who_may_do_what_are_audited(admin_client):
    admin_client.post("/admin/auth/group/add/", {"name": "Night shift"})
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.action, entry.detail) == ("admin", "add group", "Night shift")
