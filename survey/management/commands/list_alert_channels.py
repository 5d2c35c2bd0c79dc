from typing import Any

from django.core.management.base import BaseCommand
from django.utils import timezone

from inbox.alerts import channels, sources
from inbox.alerts.channels import Channel
from survey.alerting import routes
from survey.models import AlertChannel


class Command(BaseCommand):
    help = "Lists the alert channels, with the last error of each. It shows no URL."

    def handle(self, *args: Any, **options: Any) -> None:
        rows = {row: routes.channel_of(row) for row in AlertChannel.objects.select_related("group")}
        for row, channel in rows.items():
            when = f"after {row.after_minutes:g} min" if row.after_minutes else "at once"
            self.stdout.write(f"{row}: {row.group or 'all groups'}, {when}. {_state_of(channel)}")
        of_settings = [each for each in sources.all_channels() if each not in rows.values()]
        for channel in of_settings:
            self.stdout.write(f"{channel.label}. {_state_of(channel)}")
        if not rows and not of_settings:
            self.stdout.write("There is no alert channel. Add one with add_alert_channel.")


def _state_of(channel: Channel) -> str:
    state = channels.load_state(channel)
    if not (state.delivered_at or state.failed_at):
        return "Never called."
    words = "FAILING." if state.failing_since else "OK."
    if state.failed_at:
        words += f" Last error, {timezone.localtime(state.failed_at):%Y-%m-%d %H:%M}: {state.error}"
    return words
