"""The list of refused requests. It shows nothing that their senders wrote."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.html import format_html

from inbox.access import permissions
from inbox.console import dashboard, wording
from inbox.console.lists import ReadOnlyList
from legacy_adapter.console import refusal_pages
from legacy_adapter.models import DroppedRequests, RefusedRequest, State
from legacy_adapter.refused.alerting import SCREEN

TONES = {State.WAITING.value: "bad", State.TAKEN_IN.value: "good"}


class SenderFilter(admin.SimpleListFilter):
    title = parameter_name = "sender"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("proven", "The hospital"), ("unproven", "Unproven")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(is_proven=self.value() == "proven") if self.value() else queryset


@admin.register(RefusedRequest)
class RefusedRequestAdmin(ReadOnlyList):
    change_list_template = "hospital/refusals.html"
    list_display = ["id", "when", "route", "sender", "why", "body_size", "times", "standing"]
    list_filter = ["state", SenderFilter, "code", "route"]
    actions = ["take_in", "dismiss"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(permissions.VIEW)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_mend_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perms([permissions.VIEW, permissions.MEND])

    def get_queryset(self, request: HttpRequest) -> Any:
        return RefusedRequest.objects.without_content()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request)
        if context := getattr(response, "context_data", None):
            context["dropped"] = DroppedRequests.objects.order_by("-is_proven")
            context["incomplete"] = RefusedRequest.objects.waiting().exclude(gap="").count()
        return response

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        permissions.require(request, permissions.VIEW)
        return refusal_pages.show(request, self.get_object(request, object_id))

    @admin.action(description="Take in now", permissions=["mend"])
    def take_in(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return refusal_pages.confirm(request, "take-in", queryset)

    @admin.action(description="Dismiss", permissions=["mend"])
    def dismiss(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return refusal_pages.confirm(request, "dismiss", queryset)

    def when(self, row: RefusedRequest) -> str:
        return wording.clock(row.last_at)

    @admin.display(description="from")
    def sender(self, row: RefusedRequest) -> str:
        unproven = '{} <span class="state warn">UNPROVEN</span>'
        return row.address if row.is_proven else format_html(unproven, row.address)

    @admin.display(description="cause")
    def why(self, row: RefusedRequest) -> str:
        page = reverse("admin:legacy_adapter_refusedrequest_change", args=[row.pk])
        words = f"{row.detail or ''} {row.get_gap_display()}"
        return format_html('<a href="{}">{}</a> {}', page, row.code, words)

    @admin.display(description="size")
    def body_size(self, row: RefusedRequest) -> str:
        return filesizeformat(row.size) if row.size else ""  # it may only not have been read

    @admin.display(description="state")
    def standing(self, row: RefusedRequest) -> str:
        words = row.get_state_display().upper()
        return format_html('<span class="state {}">{}</span>', TONES.get(row.state, ""), words)


def _banners() -> Iterator[dashboard.Banner]:
    senders = [("proven", "bad", "of the hospital"), ("unproven", "warn", "without a valid key")]
    for sender, tone, whose in senders:
        if count := RefusedRequest.objects.waiting().filter(is_proven=sender == "proven").count():
            requests = f"request {whose} was" if count == 1 else f"requests {whose} were"
            url = f"{reverse(SCREEN)}?state__exact={State.WAITING}&sender={sender}"
            yield dashboard.Banner(tone, f"{count:,} {requests} refused. See why", url)


dashboard.BANNERS.append(_banners)
_site: Any = admin.site
_site.add_screen("reveal_refused", "refused/<int:pk>/reveal/", refusal_pages.reveal)
_site.add_screen("settle_refused", "refused/<slug:deed>/", refusal_pages.settle)
