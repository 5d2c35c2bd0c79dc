"""Brings the changes made in Django's own forms into the audit log."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.http import HttpRequest

from inbox.access import audit


class AuditedChanges(admin.ModelAdmin):
    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        """Django names only the fields. Of roles and rights, it matters what was given or taken."""
        message = super().construct_change_message(request, form, formsets, add)
        fields = [_with_its_change(form[name]) for name in form.changed_data]
        if message and "changed" in message[0] and "name" not in message[0]["changed"]:
            message[0] = {"changed": {"fields": fields}}
        elif add and (given := [each for each in fields if each.endswith(")")]):
            message.append({"changed": {"fields": given}})
        return message

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return self._audit(request, "add", super().log_addition(request, obj, message))

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return self._audit(request, "change", super().log_change(request, obj, message))

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        names = ", ".join(map(str, queryset))
        audit.record(audit.web_user(request), f"delete {self.opts.verbose_name}", names)
        return super().log_deletions(request, queryset)

    def _audit(self, request: HttpRequest, verb: str, entry: LogEntry) -> LogEntry:
        changes = entry.get_change_message()
        is_plain = changes == "Added."
        audit.record(
            audit.web_user(request),
            f"{verb} {self.opts.verbose_name}",
            entry.object_repr if is_plain else f"{entry.object_repr}: {changes}",
            page=entry.get_admin_url() or "",
        )
        return entry


def _with_its_change(field: forms.BoundField) -> str:
    now = field.form.cleaned_data.get(field.name)
    if isinstance(field.field, forms.ModelMultipleChoiceField):
        before, after = set(field.initial or ()), set(now or ())
        changes = [
            f"{verb} {', '.join(sorted(map(str, members)))}"
            for verb, members in (("given", after - before), ("taken", before - after))
            if members
        ]
        return f"{field.label} ({'; '.join(changes)})"
    if isinstance(field.field, forms.BooleanField):
        return f"{field.label} ({'on' if now else 'off'})"
    return str(field.label)
