"""A machine's roles as forks of one process, so that the product is in memory once."""

from functools import cache
from importlib import import_module
from typing import IO

from django.conf import settings

from config.celery import app
from config.environment import reachable_host
from standalone import ports, roles
from standalone.supervisor import Program, Supervisor

# What each role would otherwise load for itself, after the fork.
SHARED_MODULES = (
    "celery.apps.worker",
    "celery.bin.celery",
    "celery.concurrency.prefork",
    "celery.worker.consumer",
    "django_celery_beat.schedulers",
    "django_redis.client",
    "httpcore",
    "kombu.transport.redis",
)


def start_all(supervisor: Supervisor, log: IO[bytes] | None = None) -> None:
    _preload()
    if port := settings.ENV.MLLP_PORT:  # first, so that it listens once the web is ready
        supervisor.start(Program("mllp", ["mllp"], log=log, is_fork=True))
        host = reachable_host(settings.ENV.mllp_bind)
        supervisor.wait_until(lambda: ports.is_listened_on(host, port), "The MLLP server")
    for role in ("web", "beat"):
        supervisor.start(Program(role, [role], log=log, is_fork=True))
    start_workers(supervisor, log)


def start_workers(supervisor: Supervisor, log: IO[bytes] | None = None) -> None:
    _preload()
    for queue in roles.worker_names():
        command = ["worker", "--queue", queue]
        supervisor.start(Program(f"worker-{queue}", command, log=log, is_fork=True))


@cache
def _preload() -> None:
    for module in SHARED_MODULES:
        import_module(module)
    app.loader.import_default_modules()
    roles.prepare()
