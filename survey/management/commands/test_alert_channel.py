from typing import Any

from django.core.management.base import CommandError

from inbox.access import audit
from survey.alerting import routes, testing
from survey.management.channel_command import ChannelCommand


class Command(ChannelCommand):
    help = "Sends a test alert to a channel. It exits with 1 unless every recipient got it."

    def handle(self, *args: Any, id: int, **options: Any) -> None:
        row = self.find_channel(id)
        result = testing.send_test(routes.channel_of(row), audit.shell_user())
        if not result.reached_all:
            raise CommandError(result.report)
        self.stdout.write(result.report)
