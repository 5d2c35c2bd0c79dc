"""A user's departments, on the page where an administrator sets the user's roles."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from inbox.console.users import StaffAdmin, StaffForm
from survey.console import access
from survey.models import Group


class DepartmentsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return str(obj.full_name)


class MemberForm(StaffForm):
    departments = DepartmentsField(
        Group.objects.all(),
        label=_("Departments"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_(
            "The user sees only these departments' follow-ups, patients and exports. "
            "With none ticked, the user sees all."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["departments"] = access.departments_of(self.instance)


admin.site.unregister(User)


@admin.register(User)
class MemberAdmin(StaffAdmin):
    form = MemberForm
    list_display = [*StaffAdmin.list_display, "in_departments"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets = list(super().get_fieldsets(request, obj))
        if obj:
            shown = "departments" if self.has_change_permission(request, obj) else "in_departments"
            fieldsets.insert(2, (_("Departments"), {"fields": [shown]}))  # before the roles
        return fieldsets

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("departments")

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if change:
            form.instance.departments.set(form.cleaned_data["departments"])

    @admin.display(description=_("Departments"))
    def in_departments(self, user: Any) -> str:
        return ", ".join(group.code for group in user.departments.all()) or str(_("All"))
