"""Brings the changes made in Django's own forms into the audit log."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.http import HttpRequest
from django.utils import translation

from inbox.access import audit
from inbox.phrases import joined, phrase, restored

FIELDS_OF_RIGHTS = (forms.ModelMultipleChoiceField, forms.BooleanField)


class AuditedChanges(admin.ModelAdmin):
    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        """Django names only the fields. Of roles and rights, it matters what was given or taken."""
        message = super().construct_change_message(request, form, formsets, add)
        changed = [form[name] for name in form.changed_data]
        rights = [field for field in changed if isinstance(field.field, FIELDS_OF_RIGHTS)]
        if message and "changed" in message[0] and "name" not in message[0]["changed"]:
            message[0] = {"changed": {"fields": list(map(_with_its_change, changed))}}
        elif add and rights:
            message.append({"changed": {"fields": list(map(_with_its_change, rights))}})
        return message

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        action = phrase("add {kind}", kind=_name(self.opts.verbose_name))
        return _audit(request, action, super().log_addition(request, obj, message), message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        action = phrase("change {kind}", kind=_name(self.opts.verbose_name))
        return _audit(request, action, super().log_change(request, obj, message), message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        action = phrase("delete {kind}", kind=_name(self.opts.verbose_name))
        audit.record(audit.web_user(request), action, ", ".join(map(_in_english, queryset)))
        return super().log_deletions(request, queryset)


def _audit(request: HttpRequest, action: str, entry: LogEntry, message: Any) -> LogEntry:
    changes = "" if message == [{"added": {}}] else joined(" ", _sentences(message))
    detail = joined(": ", [entry.object_repr, changes])
    page = audit.Page(entry.get_admin_url() or "", entry.object_repr)
    audit.record(audit.web_user(request), action, detail, page=page)
    return entry


def _sentences(message: list[dict[str, Any]]) -> Iterator[str]:
    """Of Django's change message. A part with a name is about an inline's row."""
    if not message:
        yield phrase("No fields changed.")
    for part in message:
        [(verb, what)] = part.items()
        fields = joined(", ", map(_name, what.get("fields", [])))
        row = "name" in what and joined(" ", [_name(what["name"]), f"“{what['object']}”"])
        if verb == "added":
            yield phrase("Added {row}.", row=row) if row else phrase("Added.")
        elif verb == "deleted":
            yield phrase("Deleted {row}.", row=row)
        elif row:
            yield phrase("Changed {fields} for {row}.", fields=fields, row=row)
        else:
            yield phrase("Changed {fields}.", fields=fields)


def _with_its_change(field: forms.BoundField) -> str:
    label, now = _name(field.label), field.form.cleaned_data.get(field.name)
    if isinstance(field.field, forms.ModelMultipleChoiceField):
        before, after = set(field.initial or ()), set(now or ())
        given, taken = (
            ", ".join(sorted(map(_in_english, members)))
            for members in (after - before, before - after)
        )
        changes = [
            given and phrase("given {members}", members=given),
            taken and phrase("taken {members}", members=taken),
        ]
        return joined("", [label, " (", joined("; ", changes), ")"])
    if isinstance(field.field, forms.BooleanField):
        return phrase("{field} (on)", field=label) if now else phrase("{field} (off)", field=label)
    return label


def _name(label: object) -> str:
    """A model's or a field's, as a phrase."""
    return restored(_in_english(label))


@translation.override(None)
def _in_english(text: object) -> str:
    return str(text)
