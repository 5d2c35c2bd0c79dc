"""The admin site. What it cannot know of a feed's own world, a subclass tells it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path

from inbox.console import actions, dashboard, failures, search, timeline
from inbox.console.audited import AuditedChanges


class Console(admin.AdminSite):
    site_header = site_title = "Survey Inbox"
    index_title = "Dashboard"
    site_url = None
    index_template = "console/dashboard.html"
    timeline_template = "console/timeline.html"
    reveal_template = "console/reveal.html"

    def subjects_matching(self, term: str) -> QuerySet | list[str]:
        return []

    def search_keys(self, term: str) -> dict[str, str]:
        """The values that a row's subject, owner_key or sender_key would have for this term."""
        return {}

    def summaries(self, subjects: list[str]) -> dict[str, str]:
        return {}

    def remedy_link(self, remedy: str) -> tuple[str, str] | None:
        """The words and the address of the page where a cause is mended."""
        return None

    def dashboard_context(self) -> dict[str, Any]:
        return {}

    def timeline_context(self, subject: str) -> dict[str, Any]:
        """May hold `entries`, which join the messages on the timeline."""
        return {}

    def personal_data(self, subject: str) -> dict[str, Any]:
        return {}

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        request.current_app = self.name
        return TemplateResponse(
            request, template, {**self.each_context(request), "title": title, **context}
        )

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        return super().index(request, dashboard.context(self, request))

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Whichever app a model comes from, changes to it reach the audit log."""
        plain = admin_class or admin.ModelAdmin
        audited = type(plain.__name__, (AuditedChanges, plain), {})
        super().register(model_or_iterable, audited, **options)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        screens: dict[str, tuple[str, Callable[..., HttpResponse]]] = {
            "failures": ("failures/", failures.show),
            "search": ("search/", search.show),
            "timeline": ("timeline/<slug:subject>/", timeline.show),
            "reveal": ("timeline/<slug:subject>/reveal/", timeline.reveal),
            "act": ("act/<slug:name>/", actions.act),
            "pause": ("pause/<slug:topic>/", dashboard.pause),
        }
        return [
            *(
                path(route, self.admin_view(partial(view, self)), name=name)
                for name, (route, view) in screens.items()
            ),
            *super().get_urls(),
        ]
