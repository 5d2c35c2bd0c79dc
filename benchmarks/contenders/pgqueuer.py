"""PgQueuer on asyncpg. It has no lock per subject, only a limit for a whole entry point."""

import json
from datetime import timedelta

import asyncpg
import uvloop
from asgiref.sync import sync_to_async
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
    @sync_to_async
    @transaction.atomic
    def handle(payload: bytes) -> None:
        four_inserts(json.loads(payload))

    async def process(job: Job) -> None:
        await handle(job.payload or b"")

    async def serve() -> None:
        manager = QueueManager(await _queries())
        manager.entrypoint(ENTRY_POINT, concurrency_limit=int(limit))(process)
        await manager.run(dequeue_timeout=timedelta(seconds=0.1), batch_size=int(batch))

    in_processes(processes, lambda _: uvloop.run(serve()))


async def _queries() -> Queries:
    return Queries(AsyncpgDriver(await asyncpg.connect(settings.ENV.DATABASE_URL)))
