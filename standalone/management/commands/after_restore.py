from datetime import datetime
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import connection
from django.utils import timezone

from inbox.access import audit
from inbox.models import Heartbeat, Message, Pause
from inbox.phrases import phrase
from standalone import backup
from survey.notices import holds

# The hospital holds ids of messages that the backup lacks. No new message may answer to one.
SKIP_IDS = """
SELECT setval(sequence, nextval(sequence) + 100000000)
FROM pg_get_serial_sequence('inbox_message', 'id') AS sequence
"""


class Command(BaseCommand):
    help = "Makes a restored database safe to start. `restore` runs this itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--point-in-time",
            action="store_true",
            help="it was restored with PostgreSQL's own tools, rather than from `backup`",
        )

    def handle(self, *args: Any, point_in_time: bool, **options: Any) -> None:
        Pause.objects.get_or_create(topic=holds.TOPIC)
        with connection.cursor() as cursor:
            cursor.execute(SKIP_IDS)
        moment = _complete_until(point_in_time)
        if moment:
            since = timezone.localtime(moment).isoformat(timespec="seconds")
            extent = phrase("complete up to {moment}", moment=since)
        else:
            since = "the start"
            extent = phrase("complete up to the start")
        audit.record(audit.shell_user(), phrase("restore"), extent)
        self.stdout.write(
            f"Restored. What happened from {since} on is missing:\n"
            "- The hospital must send again every message from that time on.\n"
            "- Erasures, declines, withdrawals of consent, reports of wrong numbers and staff's "
            "changes to patients made since then must be repeated.\n"
            "- Answers given since then are lost, urgent ones and their follow-ups too.\n"
            "- Staff's passwords, roles and second factors are as they were then, and recovery "
            "codes used since work again.\n"
            "- Notices are paused, because some may have gone out since. Resume them on the "
            "dashboard once the hospital has caught up."
        )


def _complete_until(point_in_time: bool) -> datetime | None:
    if point_in_time:
        return Message.objects.order_by("-id").values_list("received_at", flat=True).first()
    return Heartbeat.objects.filter(chore=backup.HEARTBEAT).values_list("at", flat=True).first()
