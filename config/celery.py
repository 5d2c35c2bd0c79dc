import os
import sys
from typing import Any

from celery import Celery, signals

# Celery reads this variable when the app is made. Without it, Celery finds none of our tasks.
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
_usual_path = list(sys.path)
app = Celery("survey-inbox")
# Celery has put the working folder first, where a stray survey.py would shadow our package.
sys.path[:] = dict.fromkeys([*_usual_path, *sys.path])

app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@app.on_after_configure.connect
def _reuse_database_connections(**_: Any) -> None:
    # Otherwise Celery reconnects to PostgreSQL for every task. Each task checks its connection.
    app.conf["CELERY_DB_REUSE_MAX"] = 1_000_000


@signals.setup_logging.connect
def _keep_djangos_logging(**_: Any) -> None:
    """Celery leaves our log handlers alone as long as this signal has a receiver."""


@signals.worker_process_shutdown.connect
def _flush_telemetry(**_: Any) -> None:
    """Flush here, because Celery's child processes run no exit hooks."""
    from inbox.telemetry import flush

    flush.send_pending()
