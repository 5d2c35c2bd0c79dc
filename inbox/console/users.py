"""Django's screens for users and groups, with ticks for rights, named in the reader's language."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.contrib.auth.models import Group, Permission, User
from django.db.models import Exists, OuterRef
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from inbox.logins.models import SecondFactor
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


class NewPasswordForm(AdminPasswordChangeForm):
    # Django's own is English in every language.
    usable_password_help_text: Any = _("If this is disabled, the user's password is lost.")


class StaffForm(UserChangeForm):
    def clean(self) -> dict[str, Any]:
        given: dict[str, Any] = super().clean() or {}
        has_rights = any(given.get(name) for name in ("groups", "user_permissions", "is_superuser"))
        if has_rights and given.get("is_active") and not given.get("is_staff"):
            self.add_error(
                "is_staff",
                _(
                    "Without staff status this user cannot log in, whatever the group. Tick it, "
                    "or untick “Active” to keep the user out."
                ),
            )
        return given


admin.site.unregister(User)


@admin.register(User)
class StaffAdmin(TicksForRights, UserAdmin):
    form = StaffForm
    change_password_form = NewPasswordForm
    readonly_fields = ["last_login", "date_joined"]
    list_display = [*UserAdmin.list_display, "has_second_factor"]  # type: ignore[misc]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.is_staff = True  # the console is all that a user is for
        super().save_model(request, obj, form, change)

    def get_queryset(self, request: HttpRequest) -> Any:
        factor = SecondFactor.objects.filter(user=OuterRef("pk"))
        return super().get_queryset(request).annotate(is_enrolled=Exists(factor))

    @admin.display(description=_("Second factor"), boolean=True, ordering="is_enrolled")
    def has_second_factor(self, user: Any) -> bool:
        return bool(user.is_enrolled)
