"""No user is saved with rights that cannot be used."""

import pytest
from django.contrib.auth.models import Group, User

PASSWORD = "correct horse battery"


@pytest.fixture
def nurse(admin_client):
    form = {"username": "nurse", "password1": PASSWORD, "password2": PASSWORD}
    admin_client.post("/admin/auth/user/add/", form | {"usable_password": "true"})
    return User.objects.get(username="nurse")


def save(admin_client, user, **ticks):
    form = {"username": user.username, "groups": Group.objects.get(name="Clinician").pk, **ticks}
    return admin_client.post(f"/admin/auth/user/{user.pk}/change/", form)


def test_a_new_user_can_log_in(nurse, client):
    client.post("/admin/login/", {"username": "nurse", "password": PASSWORD})
    assert "You have no permissions yet" in client.get("/admin/").text


def test_a_group_without_staff_status_is_refused(nurse, admin_client):
    assert "this user cannot log in" in save(admin_client, nurse, is_active="on").text
    assert not nurse.groups.exists()


@pytest.mark.parametrize("ticks", [{"is_active": "on", "is_staff": "on"}, {}])
def test_a_member_of_staff_and_a_user_who_is_kept_out_are_saved(nurse, admin_client, ticks):
    assert save(admin_client, nurse, **ticks).status_code == 302
    assert nurse.groups.get().name == "Clinician"
