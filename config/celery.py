from typing import Any

from celery import Celery, signals
from celery.schedules import crontab
from django.conf import settings

app = Celery("survey-inbox")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()


@app.on_after_configure.connect  # type: ignore[untyped-decorator,union-attr]
def _configure(**_: Any) -> None:
    # Otherwise Celery reconnects to PostgreSQL for every task. Each task checks its connection.
    app.conf["CELERY_DB_REUSE_MAX"] = 1_000_000


def beat_schedule() -> dict[str, dict[str, Any]]:
    def every(seconds: float, task: str, queue: str = "chores") -> dict[str, Any]:
        # django-celery-beat reads `expire_seconds`, and drops `expires`.
        options = {"queue": queue, "expire_seconds": max(60, int(seconds))}
        return {"task": task, "schedule": seconds, "options": options}

    sweep = settings.ENV.INBOX_SWEEP_SECONDS
    return {
        "sweep": every(sweep, "inbox.sweep"),
        "watch for trouble": every(sweep, "inbox.watch"),
        "queue due notices": every(sweep, "survey.queue_notices"),
        "follow notices": every(sweep, "survey.follow_notices", queue="notices"),
        "retention": {"task": "inbox.purge", "schedule": crontab(hour="3", minute="30")},
    }


@signals.setup_logging.connect
def _keep_djangos_logging(**_: Any) -> None:
    """That this signal has a receiver keeps Celery from replacing our handlers."""


@signals.worker_process_shutdown.connect
def _flush_telemetry(**_: Any) -> None:
    """Prefork children skip exit hooks."""
    from inbox.telemetry import flush

    flush.everything()
