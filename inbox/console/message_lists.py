"""The lists of the inbox and the outbox."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.html import format_html

from inbox.access import audit, permissions
from inbox.console import actions, export, timeline, wording
from inbox.console.feed import Feed
from inbox.console.lists import ReadOnlyList
from inbox.models import Box, InboxMessage, Message, OutboxEntry, Status
from inbox.topics import TOPICS

FEED: Feed = admin.site.feed  # type: ignore[attr-defined]


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in ("OPEN", *Status.values, "DISMISSED")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        match self.value():
            case None:
                return queryset
            case "OPEN":
                return queryset.open()
            case "DEAD":
                return queryset.dead()
            case "DISMISSED":
                return queryset.filter(status=Status.DEAD, dismissed_at__isnull=False)
        return queryset.filter(status=self.value())


class TopicFilter(admin.SimpleListFilter):
    title = parameter_name = "topic"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, each.label) for name, each in TOPICS.items() if each.box == model_admin.box]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(topic=self.value()) if self.value() else queryset


class MessageAdmin(ReadOnlyList):
    box: Box
    list_display = ["id", "received_at", "what", "subject_name", "state", "attempts", "why"]
    list_display_links = ["id", "what"]
    list_filter = [StatusFilter, TopicFilter, "received_at"]
    actions = ["requeue", "retry", "dismiss", "export"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return wording.explainable(Message.objects.filter(box=self.box))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(permissions.VIEW)

    def has_mend_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(permissions.MEND)

    def has_export_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(permissions.EXPORT)

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        permissions.require(request, permissions.VIEW)
        pk = int(object_id) if object_id.isdecimal() else 0
        subject = get_object_or_404(Message.objects.only("subject"), pk=pk).subject
        later = Message.objects.filter(subject=subject, id__gt=pk)[: timeline.MOST_ROWS].count()
        window = f"?up_to={pk}" if later == timeline.MOST_ROWS else ""
        return redirect(f"{reverse('admin:timeline', args=[subject])}{window}#row-{pk}")

    def what(self, message: Message) -> str:
        return wording.describe(message)

    @admin.display(description=FEED.subject_noun)
    def subject_name(self, message: Message) -> str:
        return wording.identifiers(message).subject

    @admin.display(description="status")
    def state(self, message: Message) -> str:
        return format_html('<span class="state {0}">{0}</span>', wording.state(message))

    def why(self, message: Message) -> str:
        return wording.explain(message)

    @admin.action(description="Requeue", permissions=["mend"])
    def requeue(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return actions.confirm(FEED, request, "requeue", queryset)

    @admin.action(description="Retry now", permissions=["mend"])
    def retry(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return actions.confirm(FEED, request, "retry", queryset)

    @admin.action(description="Dismiss with a note", permissions=["mend"])
    def dismiss(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return actions.confirm(FEED, request, "dismiss", queryset)

    @admin.action(description="Export as CSV", permissions=["export"])
    def export(self, request: HttpRequest, queryset: Any) -> HttpResponseBase:
        detail = f"{queryset.count()} row(s) of the {self.box}; filter: {request.GET.urlencode()}"
        audit.record(audit.web_user(request), "export", detail)
        return export.as_csv(FEED, queryset)


@admin.register(InboxMessage)
class InboxAdmin(MessageAdmin):
    box = Box.INBOX


@admin.register(OutboxEntry)
class OutboxAdmin(MessageAdmin):
    box = Box.OUTBOX
