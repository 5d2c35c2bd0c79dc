from typing import Any

from django.core.management.base import BaseCommand

from standalone import programs


class Command(BaseCommand):
    help = "Installs PostgreSQL's and Redis's programs ahead of `up`, and prints their folder."

    def handle(self, *args: Any, **options: Any) -> None:
        programs.path_of("postgres")
        self.stdout.write(str(programs.folder()))
