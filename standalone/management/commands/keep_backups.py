from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from standalone.backups.folder import Folder
from standalone.backups.keeper import Keeper


class Command(BaseCommand):
    help = "Backs up the private PostgreSQL continuously. `up` runs this itself."

    def handle(self, *args: Any, **options: Any) -> None:
        if not (settings.HOME.path / "postgres").is_dir():
            raise CommandError("This home has no PostgreSQL of its own to back up.")
        Keeper(Folder.of(settings.HOME, settings.ENV)).run()
