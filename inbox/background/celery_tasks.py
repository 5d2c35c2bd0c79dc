"""Our Celery tasks. They never raise to Celery, nor use its retries or countdowns."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db import close_old_connections

from inbox.background.diagnosis import as_failure
from inbox.errors import DATABASE_AWAY

logger = logging.getLogger(__name__)

# Celery kills a task that overruns this, before the sweep hands its message to another worker.
TIME_LIMIT = settings.ENV.INBOX_LEASE_SECONDS * 0.95


def define(name: str, job: Callable[..., object], time_limit: float | None = TIME_LIMIT) -> None:
    @wraps(job)
    def task(*arguments: Any) -> None:
        try:
            close_old_connections()
            job(*arguments)
        except DATABASE_AWAY as error:
            logger.warning("%s stopped: %s", name, as_failure(error).cause)
        except Exception:
            logger.exception("%s failed", name)

    options: dict[str, Any] = {"name": name, "time_limit": time_limit, "typing": False}
    shared_task(**options)(task)
