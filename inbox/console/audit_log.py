"""The audit log's screen: who did what, with a link to what they did it to."""

import re
from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from inbox.access import permissions
from inbox.console import wording
from inbox.console.feed import Feed
from inbox.console.lists import ReadOnlyList, ValueInAddress
from inbox.models import AuditEntry, AuditLink, Message

FEED: Feed = admin.site.feed  # type: ignore[attr-defined]
SUBJECTS_SHOWN = 3


def _names(subjects: list[str]) -> dict[str, str]:
    rows = Message.objects.filter(subject__in=subjects).exclude(subject="").distinct("subject")
    of_rows = {
        row.subject: wording.identifiers(row).subject or str(row)
        for row in rows.only("topic", "subject", "reference")
    }
    return of_rows | {subject: each.name for subject, each in FEED.summaries(subjects).items()}


class AboutFilter(ValueInAddress):
    title = FEED.subject_noun
    parameter_name = "about"

    def words_for(self, value: str) -> str:
        return _names([value]).get(value, "removed")

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(links__subject=self.value())


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyList):
    list_filter = [AboutFilter, "action", "at"]
    search_fields = ["actor", "action", "detail"]
    search_help_text = f"A user, an action, a role, a #id, or a whole {FEED.key_names['subject']}."

    def get_list_display(self, request: HttpRequest) -> Any:
        return ["at", "actor", "origin", "action", "about", "what", *self._notes(request)]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj:
            self.complete(request, [obj])
        return ["at", "actor", "origin", "action", "about", "detail", *self._notes(request)]

    def _notes(self, request: HttpRequest) -> list[str]:
        """An operator may have typed a patient's name into one."""
        return ["reason"] if request.user.has_perm(permissions.REVEAL) else []

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        term = search_term.strip()
        if re.fullmatch(r"#[0-9]+", term):
            return queryset.filter(detail__regex=rf"{term}\M"), False
        found, _ = super().get_search_results(request, queryset, term)
        if term and (subject := FEED.search_keys(term).get("subject")):
            linked = AuditLink.objects.filter(subject=subject).values("entry")
            found |= queryset.filter(id__in=linked)
        return found, False

    def complete(self, request: HttpRequest, page: list[Any]) -> None:
        first_links = AuditLink.objects.order_by("id")[: SUBJECTS_SHOWN + 1]
        prefetch_related_objects(page, Prefetch("links", first_links, to_attr="first_links"))
        names = _names([link.subject for entry in page for link in entry.first_links])
        within_reach = tuple(
            model["admin_url"]
            for app in self.admin_site.get_app_list(request)
            for model in app["models"]
            if model["admin_url"]
        )
        for entry in page:
            entry.may_open = entry.page.startswith(within_reach)
            subjects = [link.subject for link in entry.first_links]
            entry.subjects = [(each, names[each]) for each in subjects if each in names]

    def about(self, entry: Any) -> str:
        if entry.page:
            name = str(entry.detail.partition(": ")[0])
            return format_html('<a href="{}">{}</a>', entry.page, name) if entry.may_open else name
        links = format_html_join(
            ", ",
            '<a href="{}">{} {}</a>',
            (
                (reverse("admin:timeline", args=[subject]), FEED.subject_noun, name)
                for subject, name in entry.subjects[:SUBJECTS_SHOWN]
            ),
        )
        return format_html("{} and more", links) if entry.subjects[SUBJECTS_SHOWN:] else links

    def what(self, entry: AuditEntry) -> str:
        return Truncator(entry.detail).words(20)

    def reason(self, entry: AuditEntry) -> str:
        return entry.note or ""
