from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.access import audit
from survey.alerting import routes, testing
from survey.models import AlertChannel


class Command(BaseCommand):
    help = "Sends a test alert to a channel. It exits with 1 unless every recipient got it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, help="as list_alert_channels shows it")

    def handle(self, *args: Any, id: int, **options: Any) -> None:
        row = AlertChannel.objects.filter(pk=id).first()
        if row is None:
            raise CommandError(f"There is no channel {id}. See list_alert_channels.")
        is_well, report = testing.send_test(routes.channel_of(row), audit.shell_user())
        if not is_well:
            raise CommandError(report)
        self.stdout.write(report)
