"""Each queue has processes of its own, so that one hung service holds up no other work."""

from collections.abc import Mapping
from typing import IO

from config.environment import Environment
from standalone.supervisor import Program, own_command


def slots_by_queue(env: Environment) -> dict[str, int]:
    return {
        "registration": env.REGISTRATION_SLOTS,
        "results": env.RESULT_SLOTS,
        "notices": env.NOTICE_SLOTS,
        "chores": 2,  # the sweep goes on during the daily purge
        **({"alerts": 1} if env.ALERT_URLS else {}),
    }


def worker_programs(
    env: Environment, environ: Mapping[str, str] | None = None, log: IO[bytes] | None = None
) -> list[Program]:
    return [
        Program(f"worker-{queue}", own_command("worker", "--queue", queue), environ, log)
        for queue in slots_by_queue(env)
    ]
