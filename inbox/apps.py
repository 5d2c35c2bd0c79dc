from datetime import time
from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy

from inbox.phrases import phrase


class InboxConfig(AppConfig):
    name = "inbox"
    verbose_name = gettext_lazy("Inbox")

    def ready(self) -> None:
        from inbox import checks, retention, sweep, worker  # noqa: F401
        from inbox.background import celery_tasks, chores
        from inbox.background.chores import Chore
        from inbox.monitoring import alerts
        from inbox.outbound import service
        from inbox.telemetry.meters import METERS

        celery_tasks.define("inbox.drain", worker.drain)
        chores.register(
            Chore("inbox.sweep", sweep.sweep, phrase("The sweep")),
            Chore("inbox.watch", alerts.watch, phrase("The watch for alerts")),
            Chore(
                retention.CHORE,
                retention.purge,
                phrase("The nightly purge"),
                daily_at=time(3, 30),
                time_limit=None,
            ),
        )
        METERS.extend([service.CALL_SECONDS, worker.END_TO_END])
        post_migrate.connect(_set_up, sender=self)


def _set_up(sender: AppConfig, **_: Any) -> None:
    from inbox.access import permissions
    from inbox.keys import keyring

    keyring.create_hash_key()
    permissions.grant(
        sender,
        viewer=["view_ledger"],
        operator=["mend_ledger", "export_ledger", "reveal_personal_data", "view_auditentry"],
    )
