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
        """Django names only the fields. For rights, add what was given or taken."""
        message = super().construct_change_message(request, form, formsets, add)
        changed = [form[name] for name in form.changed_data]
        rights = [field for field in changed if isinstance(field.field, FIELDS_OF_RIGHTS)]
        if message and "changed" in message[0] and "name" not in message[0]["changed"]:  # no inline
            message[0] = {"changed": {"fields": list(map(_describe_change, changed))}}
        elif add and rights:
            message.append({"changed": {"fields": list(map(_describe_change, rights))}})
        return message

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        action = phrase("add {kind}", kind=_as_phrase(self.opts.verbose_name))
        return _audit(request, action, super().log_addition(request, obj, message), message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        action = phrase("change {kind}", kind=_as_phrase(self.opts.verbose_name))
        return _audit(request, action, super().log_change(request, obj, message), message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        action = phrase("delete {kind}", kind=_as_phrase(self.opts.verbose_name))
        audit.record(audit.web_user(request), action, ", ".join(map(_in_english, queryset)))
        return super().log_deletions(request, queryset)


def _audit(request: HttpRequest, action: str, entry: LogEntry, message: Any) -> LogEntry:
    changes = "" if message == [{"added": {}}] else joined(" ", _describe_message(message))
    detail = joined(": ", [entry.object_repr, changes])
    page = audit.Page(entry.get_admin_url() or "", entry.object_repr)
    audit.record(audit.web_user(request), action, detail, page=page)
    return entry


def _describe_message(message: list[dict[str, Any]]) -> Iterator[str]:
    """Word Django's change message. A part with a name is about an inline's row."""
    if not message:
        yield phrase("No fields changed.")
    for part in message:
        [(verb, what)] = part.items()
        fields = joined(", ", map(_as_phrase, what.get("fields", [])))
        row = (
            joined(" ", [_as_phrase(what["name"]), f"“{what['object']}”"]) if "name" in what else ""
        )
        if verb == "added":
            yield phrase("Added {row}.", row=row) if row else phrase("Added.")
        elif verb == "deleted":
            yield phrase("Deleted {row}.", row=row)
        elif row:
            yield phrase("Changed {fields} for {row}.", fields=fields, row=row)
        else:
            yield phrase("Changed {fields}.", fields=fields)


def _describe_change(field: forms.BoundField) -> str:
    label, now = _as_phrase(field.label), field.form.cleaned_data.get(field.name)
    if isinstance(field.field, forms.ModelMultipleChoiceField):
        before, after = set(field.initial or ()), set(now or ())
        changes = []
        if given := sorted(map(_in_english, after - before)):
            changes.append(phrase("given {members}", members=", ".join(given)))
        if taken := sorted(map(_in_english, before - after)):
            changes.append(phrase("taken {members}", members=", ".join(taken)))
        return joined("", [label, " (", joined("; ", changes), ")"])
    if isinstance(field.field, forms.BooleanField):
        return phrase("{field} (on)", field=label) if now else phrase("{field} (off)", field=label)
    return label


def _as_phrase(label: object) -> str:
    """Turn the label of a model or a field into a phrase."""
    return restored(_in_english(label))


@translation.override(None)
def _in_english(text: object) -> str:
    return str(text)
