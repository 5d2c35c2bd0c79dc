"""A machine's roles as forks of one process, so that the product is in memory once."""

import gc
from importlib import import_module
from pathlib import Path

import httpx
from django.conf import settings

from config.celery import app
from inbox.background import queues
from standalone import ports, roles
from standalone.supervisor import Program, Supervisor

# What each role would otherwise load for itself, after the fork.
LOADED_LATER = (
    "celery.apps.worker",
    "celery.bin.celery",
    "celery.concurrency.prefork",
    "celery.worker.consumer",
    "django_celery_beat.schedulers",
    "django_redis.client",
    "httpcore",
    "kombu.transport.redis",
)


def run(workers_only: bool, pid_file: Path | None = None) -> None:
    env = settings.ENV
    roles.prepare()
    for module in LOADED_LATER:
        import_module(module)
    app.loader.import_default_modules()
    gc.freeze()
    with Supervisor(env.INBOX_LEASE_SECONDS + 5, pid_file) as supervisor:
        supervisor.handle_signals()
        if not workers_only:
            _start_intake(supervisor)
            supervisor.start(Program("beat", ["beat"], is_fork=True))
        for queue in queues.slots_by_queue(env):
            supervisor.start(Program(f"worker-{queue}", ["worker", "--queue", queue], is_fork=True))
        supervisor.run_until_stopped()


def _start_intake(supervisor: Supervisor) -> None:
    if port := settings.ENV.MLLP_PORT:  # first, so that a web that is ready stands for both
        supervisor.start(Program("mllp", ["mllp"], is_fork=True))
        host = httpx.URL(settings.ENV.local_url).host
        supervisor.wait_until(lambda: ports.is_listened_on(host, port), "The MLLP server")
    supervisor.start(Program("web", ["web"], is_fork=True))
