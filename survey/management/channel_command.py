"""What the commands that act on one alert channel have in common."""

from django.core.management.base import BaseCommand, CommandError, CommandParser

from survey.models import AlertChannel


class ChannelCommand(BaseCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, help="as list_alert_channels shows it")

    def find_channel(self, id: int) -> AlertChannel:
        if channel := AlertChannel.objects.filter(pk=id).first():
            return channel
        raise CommandError(f"There is no channel {id}. See list_alert_channels.")
