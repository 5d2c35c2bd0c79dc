"""Django's forms for users and groups: ticks for the rights, named in the reader's language."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin
from django.contrib.auth.models import Group, Permission
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from inbox.phrases import worded

WITHOUT_SCREENS = ("admin", "contenttypes", "django_celery_beat", "sessions")
OF_ANY_MODEL = {
    "add": _("Can add {kind}"),
    "change": _("Can change {kind}"),
    "delete": _("Can delete {kind}"),
    "view": _("Can view {kind}"),
}


class TicksForRights(admin.ModelAdmin):
    def formfield_for_manytomany(
        self, db_field: Any, request: HttpRequest | None = None, **options: Any
    ) -> Any:
        field: Any = db_field.formfield(widget=forms.CheckboxSelectMultiple)
        if db_field.related_model is Permission:
            offered = Permission.objects.exclude(content_type__app_label__in=WITHOUT_SCREENS)
            field.queryset = offered.select_related("content_type")
            field.label_from_instance = _in_words
        return field


def _in_words(permission: Permission) -> str:
    """Django stores a permission's name in English."""
    model = permission.content_type.model_class()
    verb, _underscore, name = permission.codename.partition("_")
    if model and name == model._meta.model_name and verb in OF_ANY_MODEL:
        return OF_ANY_MODEL[verb].format(kind=model._meta.verbose_name)
    return worded(permission.name)


admin.site.unregister(Group)


@admin.register(Group)
class RoleAdmin(TicksForRights, GroupAdmin):
    pass
