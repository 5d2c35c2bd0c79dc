"""The admin site: our screens beside Django's own."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse
from django.utils.translation import gettext_lazy

from inbox.console import action_runner, dashboard, failures, search, second_factor, timeline
from inbox.console.audited import AuditedChanges
from inbox.console.feed import Feed
from inbox.console.pages import Barred
from inbox.logins import gate, idleness


class Console(admin.AdminSite):
    site_header = site_title = "Survey Inbox"
    index_title = gettext_lazy("Dashboard")
    login_template = "logins/login.html"
    site_url = None
    feed = Feed()

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.index_template = self.feed.dashboard_template
        self._other_screens: list[URLPattern] = []

    def add_screen(self, name: str, route: str, view: Callable[..., HttpResponseBase]) -> None:
        """Add another app's screen, from its `ready()`. The view checks its own permissions."""
        self._other_screens.append(path(route, self.admin_view(view), name=name))

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        ours = {"feed": self.feed, "login_time": idleness.describe_for_page(request)}
        return {**super().each_context(request), **ours}

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            # PostgreSQL cannot compare with such a text, so any filter would end in an error.
            if "%00" in request.get_full_path():
                raise BadRequest("The address holds a NUL character.")
            try:
                return gate.find_detour(request) or view(request, *args, **kwargs)
            except Barred as barred:
                return barred.response

        return super().admin_view(guarded, cacheable)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        was_idle = gate.IDLE_COOKIE in request.COOKIES
        response = super().login(request, {"was_idle": was_idle, **(extra_context or {})})
        if was_idle and request.user.is_authenticated:
            response.delete_cookie(gate.IDLE_COOKIE, path=reverse("admin:login"))
        return response

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        return super().index(request, dashboard.make_context(self.feed, request))

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Whichever app a model comes from, changes to it reach the audit log."""
        plain = admin_class or admin.ModelAdmin
        audited = type(plain.__name__, (AuditedChanges, plain), {})
        super().register(model_or_iterable, audited, **options)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        screens: list[tuple[str, str, Callable[..., HttpResponse]]] = [
            ("failures", "failures/", partial(failures.show, self.feed)),
            ("search", "search/", partial(search.show, self.feed)),
            # A subject may hold any character.
            ("reveal", "timeline/<path:subject>/reveal/", partial(timeline.reveal, self.feed)),
            ("timeline", "timeline/<path:subject>/", partial(timeline.show, self.feed)),
            ("act", "act/<slug:name>/", partial(action_runner.act, self.feed)),
            ("pause", "pause/<slug:topic>/", dashboard.pause),
            ("login_time", "login/time/", idleness.show_time_left),
            ("second_factor_code", "login/code/", second_factor.ask_for_code),
            ("second_factor", "second-factor/", second_factor.show),
            ("second_factor_set_up", "second-factor/set-up/", second_factor.set_up),
        ]
        ours = [path(route, self.admin_view(view), name=name) for name, route, view in screens]
        return [*ours, *self._other_screens, *super().get_urls()]
