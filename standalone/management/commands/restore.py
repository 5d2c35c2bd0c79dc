from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from standalone import backup


class Command(BaseCommand):
    help = "Restores a backup into an empty SURVEY_INBOX_HOME, with notices paused."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--secrets", type=Path, help="the old home's secrets.env")

    def handle(self, *args: Any, file: Path, secrets: Path | None, **options: Any) -> None:
        backup.restore(settings.HOME, file, secrets)
