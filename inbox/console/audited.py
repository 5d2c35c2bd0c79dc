from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from inbox.access import audit


class AuditedChanges(admin.ModelAdmin):
    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        self._audit(request, "add", str(obj))
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        self._audit(request, "change", f"{obj}: {entry.get_change_message()}")
        return entry

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        self._audit(request, "delete", ", ".join(map(str, queryset)))
        return super().log_deletions(request, queryset)

    def _audit(self, request: HttpRequest, verb: str, detail: str) -> None:
        audit.record(audit.web_user(request), f"{verb} {self.opts.verbose_name}", detail)
