import time
from collections.abc import Callable
from typing import Any, TypeVar

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.errors import Failure
from legacy_adapter import hospital
from survey.models import Form, Group

Answer = TypeVar("Answer")


class Command(BaseCommand):
    help = "Tries both lookups, past the cache and the breaker, and explains any mismatch."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("survey", metavar="SRVY_NO")

    def handle(self, *args: Any, **options: Any) -> None:
        client, code = hospital.client(), options["survey"]
        answer = self._timed("Survey lookup", lambda: client.survey(code))
        if answer is None:
            raise CommandError(
                f"Survey {code} is not configured at the hospital (HTTP 404). "
                "If it should be, check the path in HOSPITAL_URL."
            )
        self.stdout.write(f"  group {answer.group_code}, valid for {answer.valid_days:g} days")
        consents = self._timed("Consent lookup", lambda: client.consents(code))
        self.stdout.write(f"  {len(consents)} consent(s)")

        if not Group.objects.filter(code=answer.group_code).exists():
            raise CommandError(f"Group {answer.group_code} is not registered here. Add it.")
        forms = Form.objects.filter(groups__code=answer.group_code).values_list("code", flat=True)
        if not forms:
            raise CommandError(f"No form is distributed to group {answer.group_code}.")
        self.stdout.write(f"Messages for this survey can name the forms {', '.join(forms)}.")

    def _timed(self, label: str, lookup: Callable[[], Answer]) -> Answer:
        started = time.monotonic()
        try:
            answer = lookup()
        except Failure as failure:
            raise CommandError(f"{label} failed. {failure.detail or failure.cause}") from None
        self.stdout.write(f"{label}: answered in {(time.monotonic() - started) * 1000:.0f} ms")
        return answer
