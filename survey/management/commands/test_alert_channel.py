from typing import Any

from django.core.management.base import CommandError

from inbox.access import audit
from survey.alerting import routes, testing
from survey.management.channel_command import ChannelCommand


class Command(ChannelCommand):
    help = "Sends a test alert to a channel. It exits with 1 unless every recipient got it."

    def handle(self, *args: Any, id: int, **options: Any) -> None:
        row = self.channel_with(id)
        is_well, report = testing.send_test(routes.channel_of(row), audit.shell_user())
        if not is_well:
            raise CommandError(report)
        self.stdout.write(report)
