"""DBOS, with a queue partitioned by subject."""

import signal
import threading

from dbos import DBOS, SetEnqueueOptions
from django.conf import settings
from django.db import transaction

from benchmarks.contenders import Json, four_inserts, in_processes

QUEUE = "inbox"
_launching = threading.Lock()
_launched = threading.Event()


@DBOS.workflow()
def process(message: Json) -> None:
    # Not a step: its checkpoint would cost DBOS one more write.
    with transaction.atomic():
        four_inserts(message)


def enqueue(message: Json) -> None:
    with _launching:
        if not _launched.is_set():
            _launch("sender", listens=False)
            DBOS.register_queue(QUEUE, partition_concurrency=1)
            _launched.set()
    with SetEnqueueOptions(queue_partition_key=message["srvyDrawupNo"]):
        DBOS.enqueue_workflow(QUEUE, process, message)


def work(processes: int, concurrency: float, polling: float) -> None:
    def serve(number: int) -> None:
        _launch(f"worker-{number}", listens=True)
        DBOS.register_queue(
            QUEUE,
            partition_concurrency=1,
            worker_concurrency=int(concurrency),
            polling_interval_sec=polling,
            on_conflict="always_update",
        )
        signal.pause()

    in_processes(processes, serve)


def _launch(executor: str, listens: bool) -> None:
    DBOS(
        config={
            "name": "benchmark",
            "system_database_url": settings.ENV.DATABASE_URL,
            "application_version": "1",
            "executor_id": executor,
            "log_level": "ERROR",
        }
    )
    DBOS.listen_queues([QUEUE] if listens else [])
    DBOS.launch()
