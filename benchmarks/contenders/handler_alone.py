"""No queue at all: the handler in a loop over messages in memory. Nothing can be faster."""

import signal
from zlib import crc32

from django.db import transaction

from benchmarks.contenders import Json, four_inserts, in_processes
from benchmarks.models import TextbookRow


def enqueue(message: Json) -> None:
    TextbookRow.objects.create(payload=message)


def work(processes: int) -> None:
    def share(number: int) -> None:
        for message in list(TextbookRow.objects.order_by("id").values_list("payload", flat=True)):
            if crc32(message["srvyDrawupNo"].encode()) % processes == number:
                with transaction.atomic():
                    four_inserts(message)
        signal.pause()  # or it would be restarted

    in_processes(processes, share)
