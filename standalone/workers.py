"""The worker processes of one machine: one for each queue."""

from collections.abc import Mapping
from typing import IO

from config.environment import Environment
from inbox.background import queues
from standalone.supervisor import Program, own_command


def programs(
    env: Environment, environ: Mapping[str, str] | None = None, log: IO[bytes] | None = None
) -> list[Program]:
    return [
        Program(f"worker-{queue}", own_command("worker", "--queue", queue), environ, log)
        for queue in queues.slots_by_queue(env)
    ]
