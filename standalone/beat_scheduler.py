"""Beat's scheduler, which outlasts an outage of the database."""

from typing import Any

from django_celery_beat.schedulers import DatabaseScheduler

from inbox.errors import DATABASE_AWAY


class Scheduler(DatabaseScheduler):  # type: ignore[misc]
    def all_as_schedule(self) -> Any:
        """Keep the last schedule in an outage. Beat reads it again every five minutes."""
        try:
            return super().all_as_schedule()
        except DATABASE_AWAY:
            if self._schedule is None:
                raise
            return self._schedule
