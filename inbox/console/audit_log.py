from django.contrib import admin
from django.utils.text import Truncator

from inbox.console.lists import ReadOnlyList
from inbox.models import AuditEntry


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyList):
    list_display = ["at", "actor", "origin", "action", "what", "reason"]
    fields = ["at", "actor", "origin", "action", "detail", "reason"]
    list_filter = ["action", "at"]
    search_fields = ["actor"]

    def what(self, entry: AuditEntry) -> str:
        return Truncator(entry.detail).chars(120)

    def reason(self, entry: AuditEntry) -> str:
        return entry.note or ""
