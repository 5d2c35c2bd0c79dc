"""What our read-only lists share."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.functional import lazy
from django.utils.text import capfirst

from inbox.phrases import worded

COUNTED_AT_MOST = 10_000

worded_later = lazy(worded, str)  # for class attributes, which are set before any language is


class CappedPaginator(Paginator):
    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[:COUNTED_AT_MOST].count())


class ValueInAddress(admin.SimpleListFilter):
    """A filter that only a link turns on. While it is on, it shows, and can be turned off."""

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        value = self.value()
        return [] if value is None else [(value, self.words_for(value))]

    def words_for(self, value: str) -> str:
        return value


class ReadOnlyList(admin.ModelAdmin):
    """Nobody edits or deletes these rows in a form, not even a superuser."""

    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    ordering = ["-id"]
    sortable_by = ["id"]
    list_per_page = 50
    change_list_template = "console/list.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        self.add_to_rows(request, list(changelist.result_list))
        return changelist

    def add_to_rows(self, request: HttpRequest, page: list[Any]) -> None:
        """Add to a page's rows what their columns need, with a few queries for all of them."""

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        title = capfirst(self.opts.verbose_name_plural)
        ours = {"title": title, "cap": COUNTED_AT_MOST}
        return super().changelist_view(request, ours | (extra_context or {}))
