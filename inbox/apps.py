from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy


class InboxConfig(AppConfig):
    name = "inbox"
    verbose_name = gettext_lazy("Inbox")

    def ready(self) -> None:
        from inbox import checks  # noqa: F401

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
