"""The ready-made Viewer and Operator groups."""

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

VIEW = "inbox.view_ledger"
MEND = "inbox.mend_ledger"
EXPORT = "inbox.export_ledger"
REVEAL = "inbox.reveal_personal_data"


def require(request: HttpRequest, *permissions: str) -> None:
    if not request.user.has_perms(permissions):
        raise PermissionDenied


def grant(app: AppConfig, viewer: list[str], operator: list[str]) -> None:
    """Once per app and group, so that an administrator's changes stay."""
    create_permissions(app, verbosity=0)
    of_app = Permission.objects.filter(content_type__app_label=app.label)
    for name, codenames in (("Viewer", viewer), ("Operator", [*viewer, *operator])):
        group, _ = Group.objects.get_or_create(name=name)
        if not of_app.filter(group=group).exists():
            group.permissions.add(*of_app.filter(codename__in=codenames))
