from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from inbox.access import audit
from inbox.phrases import phrase
from standalone.backups import dump


class Command(BaseCommand):
    help = "Writes the running install's database to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        dump.write(file)
        audit.record(audit.shell_user(), phrase("backup"), str(file.absolute()))
        self.stdout.write(
            f"Wrote {file}. The keys are not in it, and it is unreadable without them: keep "
            f"ENCRYPTION_KEYS (by default in {settings.HOME.secrets_file}) too, in another place."
        )
