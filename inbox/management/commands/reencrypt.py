from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from inbox.access import audit
from inbox.keys import keyring, rotation
from inbox.phrases import counted, phrase


class Command(BaseCommand):
    help = "Encrypts everything under the first of ENCRYPTION_KEYS. Safe to stop and run again."

    def handle(self, *args: Any, **options: Any) -> None:
        keyring.hash_key()  # records the new key as in use
        columns = rotation.sealed_columns()
        resealed = 0
        with tqdm(total=sum(column.count_outdated() for column in columns), delay=1) as bar:
            for column in columns:
                for size in column.reseal():
                    resealed += size
                    bar.update(size)
        values = counted("{count} value", "{count} values", resealed)
        audit.record(audit.shell_user(), phrase("re-encrypt"), values)
        if not rotation.retire_old_keys():
            raise CommandError(
                "A process is still writing with an old key. Restart every web, worker and beat "
                "with the new key first in ENCRYPTION_KEYS, then run this again."
            )
        self.stdout.write(
            f"Re-encrypted {values}. The other keys can now leave ENCRYPTION_KEYS. "
            "Keep them for as long as you keep backups made under them."
        )
