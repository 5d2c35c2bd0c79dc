from django.contrib.auth.models import User


def test_repeated_failed_logins_lock_out(client, db):
    User.objects.create_user("nurse", password="right", is_staff=True)
    for password in ["wrong"] * 5 + ["right"]:
        page = client.post("/admin/login/", {"username": "nurse", "password": password})
    assert (page.status_code, "Too many failed logins" in page.text) == (429, True)
