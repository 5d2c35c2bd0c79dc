from typing import Any

from django.db import transaction

from inbox.access import audit
from inbox.phrases import phrase
from survey.alerting import vitals
from survey.management.channel_command import ChannelCommand


class Command(ChannelCommand):
    help = "Removes a channel for urgent alerts."

    @transaction.atomic
    def handle(self, *args: Any, id: int, **options: Any) -> None:
        channel = self.find_channel(id)
        name = str(channel)
        channel.delete()
        action = phrase("delete {kind}", kind=phrase("alert channel"))
        audit.record(audit.shell_user(), action, name)
        self.stdout.write(f"Removed channel {name}.")
        vital = vitals.urgent_channels()
        if not vital.is_well:
            self.stdout.write(vital.advice)
