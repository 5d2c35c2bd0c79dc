"""PgQueuer on asyncpg. It has no lock per subject, only a limit for a whole entry point."""

import json
import os
from datetime import timedelta

import asyncpg
import uvloop
from django.conf import settings
from django.db import connection, transaction
from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager
from pgqueuer.db import SyncPsycopgDriver
from pgqueuer.queries import SyncQueries

from benchmarks.contenders import Json, four_inserts, in_processes

ENTRY_POINT = "process"


def install() -> None:
    async def create_tables() -> None:
        await (await _queries()).install()

    uvloop.run(create_tables())


def enqueue(message: Json) -> None:
    connection.ensure_connection()
    queries = SyncQueries(SyncPsycopgDriver(connection.connection))
    queries.enqueue(ENTRY_POINT, json.dumps(message).encode())


def work(processes: int, batch: float, limit: float) -> None:
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # faster than a thread for the handler

    async def process(job: Job) -> None:
        with transaction.atomic():
            four_inserts(json.loads(job.payload or b""))

    async def serve() -> None:
        manager = QueueManager(await _queries())
        manager.entrypoint(ENTRY_POINT, concurrency_limit=int(limit))(process)
        await manager.run(dequeue_timeout=timedelta(seconds=0.1), batch_size=int(batch))

    in_processes(processes, lambda _: uvloop.run(serve()))


async def _queries() -> Queries:
    return Queries(AsyncpgDriver(await asyncpg.connect(settings.ENV.DATABASE_URL)))
