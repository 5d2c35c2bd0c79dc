from typing import Any

from django.core.management.base import BaseCommand

from standalone import roles


class Command(BaseCommand):
    help = "Starts the sweep and the other chores on time. Running several is harmless."

    def handle(self, *args: Any, **options: Any) -> None:
        roles.run_beat()
