from datetime import time

from inbox import retention, sweep, worker
from inbox.background import celery_tasks
from inbox.background.chores import Chore, register
from inbox.monitoring import alerts
from inbox.phrases import phrase

celery_tasks.define("inbox.drain", worker.drain)

register(Chore("inbox.sweep", sweep.sweep, label=phrase("The sweep")))
register(Chore("inbox.watch", alerts.watch, label=phrase("The watch for alerts")))
register(
    Chore(
        retention.CHORE,
        retention.purge,
        label=phrase("The nightly purge"),
        daily_at=time(3, 30),
        time_limit=None,
    )
)
