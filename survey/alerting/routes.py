"""Which channels serve a department, and how soon."""

from datetime import timedelta

from django.conf import settings

from inbox.alerts import channels, technical
from inbox.alerts.channels import Channel
from survey.models import AlertChannel

AT_ONCE = timedelta()


def channel_of(row: AlertChannel) -> Channel:
    return Channel(row.url, str(row))


def urgent_setting() -> list[Channel]:
    return channels.from_setting("URGENT_ALERT_URLS", settings.ENV.URGENT_ALERT_URLS)


def all_channels() -> list[Channel]:
    return [*map(channel_of, AlertChannel.objects.all()), *urgent_setting()]


class Routes:
    """A snapshot of the channels. A `group_id` of None stands for an unknown department."""

    def __init__(self) -> None:
        self._rows = [(row, channel_of(row)) for row in AlertChannel.objects.order_by()]

    def delays(self, group_id: int | None) -> dict[Channel, timedelta]:
        """How long each of the department's channels waits. The soonest are alerted at once."""
        delays: dict[Channel, timedelta] = {}
        for row, channel in self._rows:
            if row.group_id in (None, group_id):
                delay = timedelta(minutes=row.after_minutes)
                delays[channel] = min(delay, delays.get(channel, delay))
        if AT_ONCE not in delays.values():
            delays |= dict.fromkeys(urgent_setting() or technical.all_channels(), AT_ONCE)
        soonest = min(delays.values(), default=AT_ONCE)
        return {each: AT_ONCE if delay == soonest else delay for each, delay in delays.items()}

    def in_an_outage(self, group_id: int | None) -> dict[Channel, timedelta]:
        """The channels to try when the usual channels fail. None belongs to another department."""
        everyone = [*self.delays(group_id), *urgent_setting(), *technical.all_channels()]
        return dict.fromkeys(everyone, AT_ONCE)
