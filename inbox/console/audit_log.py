"""The audit log's screen: who did what, with a link to what they did it to."""

import re
from typing import Any

from django.contrib import admin
from django.db.models import Max, Prefetch, prefetch_related_objects
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from inbox.access import permissions
from inbox.console import wording
from inbox.console.feed import Feed
from inbox.console.lists import ReadOnlyList, ValueInAddress, worded_later
from inbox.models import AuditEntry, AuditLink, Message
from inbox.phrases import phrase, phrase_in, worded

FEED: Feed = admin.site.feed  # type: ignore[attr-defined]
SUBJECTS_SHOWN = 3


def _name_subjects(subjects: list[str]) -> dict[str, str]:
    """Name each subject as the feed does, or else by one of its rows."""
    rows = Message.objects.filter(subject__in=subjects).exclude(subject="").distinct("subject")
    names = {
        row.subject: wording.identifiers(row).subject or str(row)
        for row in rows.only("topic", "subject", "reference")
    }
    return names | {subject: each.name for subject, each in FEED.summaries(subjects).items()}


def _list_actions() -> dict[str, str]:
    """Every action in the log, as it is stored and as it is shown."""
    latest = AuditEntry.objects.values("action").annotate(latest=Max("id")).values("latest")
    entries = AuditEntry.objects.filter(id__in=latest).only("action", "phrases")
    return {entry.action: worded(phrase_in(entry, "action")) for entry in entries}


def _worded_unless_typed(entry: AuditEntry, column: str) -> str:
    """A text without a recipe may be what somebody typed, and is no message to look up."""
    if column in (entry.phrases or {}):
        return worded(phrase_in(entry, column))
    return getattr(entry, column) or ""


class AboutFilter(ValueInAddress):
    title = worded_later(FEED.subject_noun)
    parameter_name = "about"

    def words_for(self, value: str) -> str:
        return _name_subjects([value]).get(value, str(_("removed")))

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(links__subject=self.value())


class ActionFilter(admin.SimpleListFilter):
    title = _("action")
    parameter_name = "action"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return sorted(_list_actions().items(), key=lambda pair: pair[1])

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(action=self.value()) if self.value() else queryset


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyList):
    list_filter = [AboutFilter, ActionFilter, "at"]
    search_fields = ["actor", "action", "detail"]
    search_help_text = worded_later(
        phrase("A user, an action, a role, a #id, or a whole {key}.", key=FEED.key_names["subject"])
    )

    def get_list_display(self, request: HttpRequest) -> Any:
        return ["at", "who", "place", "deed", "about", "what", *self._notes(request)]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj:
            self.add_to_rows(request, [obj])
        return ["at", "who", "place", "deed", "about", "in_full", *self._notes(request)]

    def _notes(self, request: HttpRequest) -> list[str]:
        """Show the notes only to a user who may reveal data, as a note may name a patient."""
        return ["reason"] if request.user.has_perm(permissions.REVEAL) else []

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        term = search_term.strip()
        if re.fullmatch(r"#[0-9]+", term):
            return queryset.filter(detail__regex=rf"{term}\M"), False
        found, _has_duplicates = super().get_search_results(request, queryset, term)
        if term:
            as_shown = [action for action, words in _list_actions().items() if term in words]
            found |= queryset.filter(action__in=as_shown)
            if subject := FEED.search_keys(term).get("subject"):
                linked = AuditLink.objects.filter(subject=subject).values("entry")
                found |= queryset.filter(id__in=linked)
        return found, False

    def add_to_rows(self, request: HttpRequest, page: list[Any]) -> None:
        first_links = AuditLink.objects.order_by("id")[: SUBJECTS_SHOWN + 1]
        prefetch_related_objects(page, Prefetch("links", first_links, to_attr="first_links"))
        names = _name_subjects([link.subject for entry in page for link in entry.first_links])
        allowed_lists = tuple(
            model["admin_url"]
            for app in self.admin_site.get_app_list(request)
            for model in app["models"]
            if model["admin_url"]
        )
        for entry in page:
            entry.may_open = entry.page.startswith(allowed_lists)
            subjects = [link.subject for link in entry.first_links]
            entry.subjects = [(each, names[each]) for each in subjects if each in names]

    @admin.display(description=_("who"))
    def who(self, entry: AuditEntry) -> str:
        return _worded_unless_typed(entry, "actor")

    @admin.display(description=_("from where"))
    def place(self, entry: AuditEntry) -> str:
        return worded(phrase_in(entry, "origin"))

    @admin.display(description=_("action"))
    def deed(self, entry: AuditEntry) -> str:
        return worded(phrase_in(entry, "action"))

    @admin.display(description=_("about"))
    def about(self, entry: Any) -> str:
        if entry.page:
            name = str(entry.page_name)
            return format_html('<a href="{}">{}</a>', entry.page, name) if entry.may_open else name
        links = format_html_join(
            ", ",
            '<a href="{}">{} {}</a>',
            (
                (reverse("admin:timeline", args=[subject]), worded(FEED.subject_noun), name)
                for subject, name in entry.subjects[:SUBJECTS_SHOWN]
            ),
        )
        has_more = len(entry.subjects) > SUBJECTS_SHOWN
        return format_html(str(_("{links} and more")), links=links) if has_more else links

    @admin.display(description=_("what"))
    def what(self, entry: AuditEntry) -> str:
        return Truncator(self.in_full(entry)).words(20)

    @admin.display(description=_("what"))
    def in_full(self, entry: AuditEntry) -> str:
        return _worded_unless_typed(entry, "detail")

    @admin.display(description=_("reason"))
    def reason(self, entry: AuditEntry) -> str:
        return _worded_unless_typed(entry, "note")
