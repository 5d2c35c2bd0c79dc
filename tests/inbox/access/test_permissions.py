"""What `migrate` does to the ready-made groups."""

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, Permission

from inbox.access import permissions
from tests.support.driving import command

pytestmark = pytest.mark.django_db


def migrate_to_a_later_release():
    """The release lets a Viewer see a summary, and an Operator delete forms."""
    of_forms = Permission.objects.get(codename="view_form").content_type
    Permission.objects.get_or_create(codename="view_summary", content_type=of_forms)
    command("migrate")
    permissions.grant(apps.get_app_config("survey"), ["view_summary"], ["delete_form"])


def held_by(group):
    return set(Permission.objects.filter(group__name=group).values_list("codename", flat=True))


def take_away(group, *codenames):
    held = Group.objects.get(name=group).permissions
    held.remove(*held.filter(codename__in=codenames))


def test_a_later_releases_permissions_reach_the_groups():
    viewer, operator = held_by("Viewer"), held_by("Operator")
    migrate_to_a_later_release()
    assert held_by("Viewer") == viewer | {"view_summary"}
    assert held_by("Operator") == operator | {"view_summary", "delete_form"}


def test_a_permission_that_was_taken_away_stays_away():
    take_away("Operator", "reveal_personal_data")
    migrate_to_a_later_release()
    assert "reveal_personal_data" not in held_by("Operator")


def test_a_later_releases_permission_that_was_taken_away_stays_away():
    migrate_to_a_later_release()
    take_away("Operator", "delete_form")
    migrate_to_a_later_release()
    assert "delete_form" not in held_by("Operator")


def test_a_group_that_was_emptied_gets_only_what_is_new():
    take_away("Viewer", *held_by("Viewer"))
    migrate_to_a_later_release()
    assert held_by("Viewer") == {"view_summary"}


def test_a_permission_that_was_added_stays():
    export = Permission.objects.get(codename="export_ledger")
    Group.objects.get(name="Viewer").permissions.add(export)
    migrate_to_a_later_release()
    assert "export_ledger" in held_by("Viewer")


def test_a_renamed_group_keeps_its_role():
    Group.objects.filter(name="Operator").update(name="운영자")
    migrate_to_a_later_release()
    assert "delete_form" in held_by("운영자")
    assert not Group.objects.filter(name="Operator").exists()


def test_a_deleted_group_stays_deleted():
    Group.objects.get(name="Viewer").delete()
    migrate_to_a_later_release()
    assert {group.name for group in Group.objects.all()} == {"Clinician", "Operator"}


def test_a_misspelt_permission_stops_the_migration_and_gives_nothing():
    with pytest.raises(Permission.DoesNotExist):
        permissions.grant(apps.get_app_config("survey"), ["delete_form"], ["delete_from"])
    assert "delete_form" not in held_by("Viewer")
