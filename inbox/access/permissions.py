"""What a person may do, and the ready-made groups: Viewer, Clinician and Operator."""

from collections.abc import Sequence

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.core.exceptions import PermissionDenied
from django.db import connection, transaction
from django.http import HttpRequest

from inbox.models import Role

VIEW = "inbox.view_ledger"
MEND = "inbox.mend_ledger"
EXPORT = "inbox.export_ledger"
REVEAL = "inbox.reveal_personal_data"


def require(request: HttpRequest, *permissions: str) -> None:
    if not request.user.has_perms(permissions):
        raise PermissionDenied


def grant(
    app: AppConfig, viewer: list[str], operator: list[str], clinician: Sequence[str] = ()
) -> None:
    """Give each role those of the app's permissions that it has never been given.

    So new permissions reach the groups, and a permission that was taken away stays away.
    """
    if Role._meta.db_table not in connection.introspection.table_names():
        return  # only the first migrations have been applied
    create_permissions(app, verbosity=0)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("LOCK TABLE inbox_role IN EXCLUSIVE MODE")  # two machines may migrate
        _give_once("Viewer", app.label, viewer)
        _give_once("Clinician", app.label, [*viewer, *clinician])
        _give_once("Operator", app.label, [*viewer, *clinician, *operator])


def _give_once(name: str, app_label: str, codenames: list[str]) -> None:
    role = Role.objects.filter(name=name).first()
    if role is None:
        role = Role(name=name, group=Group.objects.get_or_create(name=name)[0])
    for codename in codenames:
        if f"{app_label}.{codename}" not in role.given:
            role.given.append(f"{app_label}.{codename}")
            new = Permission.objects.get(content_type__app_label=app_label, codename=codename)
            if role.group:
                role.group.permissions.add(new)
    role.save()
