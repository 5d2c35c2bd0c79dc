"""The list of refused requests. It shows nothing that their senders wrote."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from inbox.access import permissions
from inbox.console import wording
from inbox.console.lists import ReadOnlyList
from inbox.console.pages import page
from inbox.phrases import phrase_in, worded
from legacy_adapter.console import refusal_actions
from legacy_adapter.models import DroppedRequests, RefusedRequest, State, name_of_route
from legacy_adapter.repairs.refused import rereading

TONES = {State.WAITING.value: "bad", State.TAKEN_IN.value: "good", State.SUPERSEDED.value: "good"}


class SenderFilter(admin.SimpleListFilter):
    title = _("sender")
    parameter_name = "sender"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("proven", _("The hospital")), ("unproven", _("Unproven"))]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(is_proven=self.value() == "proven") if self.value() else queryset


class RouteFilter(admin.AllValuesFieldListFilter):
    """Words the code that stands for "no route"."""

    def choices(self, changelist: Any) -> Iterator[Any]:
        for choice in super().choices(changelist):
            yield {**choice, "display": name_of_route(str(choice["display"]))}


@admin.register(RefusedRequest)
class RefusedRequestAdmin(ReadOnlyList):
    change_list_template = "hospital/refusals.html"
    list_display = ["id", "when", "where", "sender", "why", "body_size", "times", "state_badge"]
    list_filter = ["state", SenderFilter, "code", ("route", RouteFilter)]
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
        row = self.get_object(request, object_id)
        if row is None:
            raise Http404
        is_correctable = rereading.is_correctable(row)
        template = "hospital/refusal.html"
        return page(request, template, str(row), row=row, is_correctable=is_correctable)

    @admin.action(description=refusal_actions.ACTIONS["take-in"], permissions=["mend"])
    def take_in(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return refusal_actions.confirm(request, "take-in", queryset)

    @admin.action(description=refusal_actions.ACTIONS["dismiss"], permissions=["mend"])
    def dismiss(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return refusal_actions.confirm(request, "dismiss", queryset)

    @admin.display(description=_("when"))
    def when(self, row: RefusedRequest) -> str:
        return wording.format_time(row.last_at)

    @admin.display(description=_("route"))
    def where(self, row: RefusedRequest) -> str:
        return row.route_name

    @admin.display(description=pgettext_lazy("sender", "from"))
    def sender(self, row: RefusedRequest) -> str:
        unproven = '{} <span class="state warn">{}</span>'
        return row.address if row.is_proven else format_html(unproven, row.address, _("UNPROVEN"))

    @admin.display(description=_("cause"))
    def why(self, row: RefusedRequest) -> str:
        url = reverse("admin:legacy_adapter_refusedrequest_change", args=[row.pk])
        words = f"{worded(phrase_in(row, 'detail'))} {row.get_gap_display()}"
        return format_html('<a href="{}">{}</a> {}', url, row.code, words)

    @admin.display(description=_("size"))
    def body_size(self, row: RefusedRequest) -> str:
        return filesizeformat(row.size) if row.size else ""  # 0 may only mean that it was not read

    @admin.display(description=_("state"))
    def state_badge(self, row: RefusedRequest) -> str:
        words = row.get_state_display().upper()
        return format_html('<span class="state {}">{}</span>', TONES.get(row.state, ""), words)
