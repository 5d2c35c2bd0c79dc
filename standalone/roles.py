"""The long-running processes: web, mllp, worker and beat. Each can run on a machine of its own."""

import gc
import logging
import os
import signal
import socket
import threading
import warnings
from functools import cache
from importlib import import_module
from typing import IO

from celery import signals
from celery.apps import beat
from celery.beat import Service
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor

from config.celery import app
from config.environment import reachable_host
from config.postgres.base import DatabaseWrapper
from inbox.alerts import worker as urgent_worker
from inbox.background import queues
from inbox.keys import keyring
from inbox.telemetry import flush
from legacy_adapter.intake.mllp import server as mllp_server
from legacy_adapter.intake.mllp.checks import require_listener_settings
from standalone import beat_schedule, ports
from standalone.backups import state as backup_state
from standalone.restoring import securing
from standalone.supervisor import Program, Supervisor, tie_to_this_process

logger = logging.getLogger(__name__)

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


def run_web() -> None:
    from standalone.web import server  # workers and beat need none of it

    env = settings.ENV
    _require("SECRET_KEY")
    if env.SERVE == "all" and not env.INTAKE_ALLOWED_NETWORKS:
        _require("INTAKE_API_KEYS")
    ports.require_free(str(env.BIND), env.PORT)
    application = get_wsgi_application()
    prepare()
    server.serve(application)


def run_mllp() -> None:
    env = settings.ENV
    require_listener_settings(env)
    if not env.MLLP_PORT:
        raise ImproperlyConfigured("It needs MLLP_PORT, and a profile with a route for it.")
    if not env.INTAKE_ALLOWED_NETWORKS:
        _require("INTAKE_API_KEYS")
    ports.require_free(str(env.mllp_bind), env.MLLP_PORT, "MLLP_PORT")
    prepare()
    mllp_server.serve(str(env.mllp_bind), env.MLLP_PORT)
    flush.send_pending()


def worker_names() -> list[str]:
    return [*queues.slots_by_queue(settings.ENV), urgent_worker.NAME]


def run_worker(name: str) -> None:
    if name == urgent_worker.NAME:
        _run_urgent_worker()
    else:
        run_celery_worker(name, queues.slots_by_queue(settings.ENV)[name])


def _run_urgent_worker() -> None:
    prepare()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # By way of a thread: the handler may interrupt `stop.wait` while that holds its lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    urgent_worker.run(stop)


def run_celery_worker(queue: str, slots: int) -> None:
    prepare()
    # Celery's warning about root is about pickle, which we never accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)
    signals.worker_process_init.connect(tie_to_this_process(signal.SIGKILL), weak=False)
    app.worker_main(
        [
            "--quiet",
            "worker",
            f"--queues={','.join(queues.list_served_queues(queue, settings.ENV))}",
            f"--concurrency={slots}",
            f"--hostname={queue}-{os.getpid()}@{socket.gethostname()}",
            "--pool=prefork",  # the threads pool ignores time limits
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )


class Beat(beat.Beat):
    def install_sync_handler(self, service: Service) -> None:
        """At a signal, only ask beat to stop. Beat saves the schedule on its way out.

        Celery's own handler saves at once. If the signal interrupted a query, that waits for ever
        on the connection's lock.
        """
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: service.stop())


def run_beat() -> None:
    prepare()
    beat_schedule.write()
    Beat(app=app, quiet=True, max_interval=1).run()  # beat notices a stop between rounds


def prepare() -> None:
    """Check that this process can do its work, and get it ready to fork."""
    _require_settings_and_database()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # the command has just run them
    gc.freeze()  # children then share these pages instead of copying them


@cache  # a fork need not check again
def _require_settings_and_database() -> None:
    _require("REDIS_URL")
    _require("ENCRYPTION_KEYS")
    DatabaseWrapper.has_time_limits = True
    try:
        migrations = MigrationExecutor(connection)
        if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
            raise ImproperlyConfigured("The database is behind. Run `survey-inbox migrate` first.")
        keyring.hash_key()
        securing.secure_if_restored_from_a_dump()
    except OperationalError as error:
        # The database may come back by itself. The keys are then checked before the first message.
        logger.warning("Starting without the database of DATABASE_URL: %s", error)
    connections.close_all()


def _require(name: str) -> None:
    if not getattr(settings.ENV, name):
        raise ImproperlyConfigured(f"The setting {name} is missing.")


def fork_all(supervisor: Supervisor, log: IO[bytes] | None) -> None:
    """Start every role as a fork of this process, so that the product is in memory once."""
    _preload()
    if port := settings.ENV.MLLP_PORT:  # first, so that it listens once the web is ready
        supervisor.start(Program("mllp", ["mllp"], log=log, is_fork=True))
        host = reachable_host(settings.ENV.mllp_bind)
        supervisor.wait_until(lambda: ports.is_listened_on(host, port), "The MLLP server")
    for role in ("web", "beat"):
        supervisor.start(Program(role, [role], log=log, is_fork=True))
    fork_workers(supervisor, log)


def fork_backups(supervisor: Supervisor, log: IO[bytes] | None) -> None:
    _preload()
    backup_state.expect_from_now()
    connections.close_all()
    # As a server it stops after the roles, and so takes their last changes.
    supervisor.start(Program("backups", ["keep_backups"], log=log, is_fork=True, is_server=True))


def fork_workers(supervisor: Supervisor, log: IO[bytes] | None = None) -> None:
    _preload()
    for queue in worker_names():
        command = ["worker", "--queue", queue]
        supervisor.start(Program(f"worker-{queue}", command, log=log, is_fork=True))


@cache
def _preload() -> None:
    for module in SHARED_MODULES:
        import_module(module)
    app.loader.import_default_modules()
    prepare()
