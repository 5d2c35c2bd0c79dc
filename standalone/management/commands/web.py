from typing import Any

from django.core.management.base import BaseCommand

from standalone import roles


class Command(BaseCommand):
    help = "Serves intake, the console and the patients' pages on BIND and PORT."

    def handle(self, *args: Any, **options: Any) -> None:
        roles.run_web()
