"""Work that beat starts by the clock. An app registers its chores in its `tasks.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import time

from django.utils.module_loading import autodiscover_modules

from inbox.background import celery_tasks, queues


@dataclass(frozen=True)
class Chore:
    name: str  # of its Celery task
    job: Callable[[], object]
    queue: str = queues.CHORES
    daily_at: time | None = None  # in TIME_ZONE; by default it runs every INBOX_SWEEP_SECONDS
    time_limit: float | None = celery_tasks.TIME_LIMIT


_chores: dict[str, Chore] = {}


def register(chore: Chore) -> None:
    _chores[chore.name] = chore
    celery_tasks.define(chore.name, chore.job, chore.time_limit)


def of_all_apps() -> list[Chore]:
    autodiscover_modules("tasks")
    return list(_chores.values())
