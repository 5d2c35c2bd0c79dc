from typing import Any

from django.core.management.base import BaseCommand

from standalone import roles


class Command(BaseCommand):
    help = "Takes HL7 v2 messages over MLLP, on MLLP_BIND and MLLP_PORT."

    def handle(self, *args: Any, **options: Any) -> None:
        roles.run_mllp()
