from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_migrate


class InboxConfig(AppConfig):
    name = "inbox"

    def ready(self) -> None:
        from inbox import alerts, checks, topics  # noqa: F401

        topics.register(alerts.TOPIC)
        if settings.ENV.ALERT_URLS:
            alerts.service()
        post_migrate.connect(_set_up, sender=self)


def _set_up(sender: AppConfig, **_: Any) -> None:
    from inbox.console import roles
    from inbox.crypto import keyring

    keyring.create_hash_key()
    roles.grant(
        sender,
        viewer=["view_ledger"],
        operator=["mend_ledger", "export_ledger", "reveal_personal_data", "view_auditentry"],
    )
