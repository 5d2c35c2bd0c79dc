from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from inbox.access import audit
from inbox.phrases import phrase
from survey.alerting import vitals
from survey.models import AlertChannel


class Command(BaseCommand):
    help = "Removes a channel for urgent alerts."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, help="as list_alert_channels shows it")

    @transaction.atomic
    def handle(self, *args: Any, id: int, **options: Any) -> None:
        channel = AlertChannel.objects.filter(pk=id).first()
        if channel is None:
            raise CommandError(f"There is no channel {id}. See list_alert_channels.")
        name = str(channel)
        channel.delete()
        action = phrase("delete {kind}", kind=phrase("alert channel"))
        audit.record(audit.shell_user(), action, name)
        self.stdout.write(f"Removed channel {name}.")
        if not (vital := vitals.urgent_channels()).is_well:
            self.stdout.write(vital.advice)
