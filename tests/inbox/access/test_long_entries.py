from inbox.access import audit
from inbox.models import AuditEntry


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
