"""The screen on which an administrator manages the channels for urgent alerts, and tests them."""

from typing import Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from inbox.access import audit, permissions
from inbox.alerts import channels, sources, technical
from inbox.alerts.channels import Channel
from inbox.console import service_words
from inbox.console.pages import page
from inbox.phrases import worded
from survey.alerting import routes, testing, vitals
from survey.alerting.channel_form import ChannelForm
from survey.models import AlertChannel, Group


@admin.register(AlertChannel)
class AlertChannelAdmin(admin.ModelAdmin):
    form = ChannelForm

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        """Leave out the icons with which Django offers to add or change a group."""
        if db_field.name == "group":
            field = db_field.formfield()
            field.label_from_instance = lambda group: group.full_name
            return field
        return super().formfield_for_dbfield(db_field, request, **options)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            permissions.require(request, "survey.view_alertchannel")
        return page(
            request,
            "survey/alert_channels.html",
            capfirst(str(self.opts.verbose_name_plural)),
            lines=[*_lines_of_rows(), *_lines_of_settings()],
            coverage=vitals.urgent_channels(),
        )

    def get_urls(self) -> list[URLPattern]:
        test = self.admin_site.admin_view(require_POST(_test))
        return [path("test/", test, name="test_alert_channel"), *super().get_urls()]


def _test(request: HttpRequest) -> HttpResponse:
    permissions.require(request, "survey.change_alertchannel")
    key = request.POST.get("channel")
    channel = next((each for each in sources.all_channels() if each.key == key), None)
    if channel is None:
        raise Http404
    result = testing.send_test(channel, audit.web_user(request))
    level = messages.SUCCESS if result.reached_all else messages.ERROR
    messages.add_message(request, level, worded(result.report))
    return redirect("admin:survey_alertchannel_changelist")


def _lines_of_rows() -> list[dict[str, Any]]:
    lines = []
    for row in AlertChannel.objects.select_related("group"):
        serves = row.group.full_name if row.group else _("All departments")
        when = _("after {minutes} min").format(minutes=f"{row.after_minutes:g}")
        line = _line(routes.channel_of(row), serves, when if row.after_minutes else _("at once"))
        lines.append(line | {"id": row.pk})
    return lines


def _lines_of_settings() -> list[dict[str, Any]]:
    """The channels of the settings, each with the departments that fall back on it."""
    current_routes = routes.Routes()
    groups = list(Group.objects.all())
    lines = []
    for channel in dict.fromkeys([*routes.urgent_setting(), *technical.all_channels()]):
        serves = [_("Technical alerts")] if channel in technical.all_channels() else []
        serves += [group.code for group in groups if channel in current_routes.delays(group.pk)]
        words = ", ".join(serves) or _("Only when the usual channels fail")
        lines.append(_line(channel, words, _("at once")))
    return lines


def _line(channel: Channel, serves: str, when: str) -> dict[str, Any]:
    state = channels.load_state(channel)
    return {
        "name": capfirst(worded(channel.label)),
        "serves": serves,
        "when": when,
        "state": state,
        "health": service_words.channel_line(channel, state),
    }
