import json
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.models import Status
from inbox.monitoring import status


class Command(BaseCommand):
    help = "Shows the rows by state, the breakers and the sweep."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")
        parser.add_argument(
            "--check-drained",
            action="store_true",
            help="exit with 1 while any row is open; with none, a downgrade is safe",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        topics = status.topics()
        swept_at = status.last_sweep()
        report = {
            **status.counts_by_box(topics),
            "oldest_due_seconds": round(max(state.oldest_due_seconds for state in topics), 1),
            "paused": [state.topic.name for state in topics if state.paused_since],
            "breakers": {breaker.service: breaker.state for breaker in status.breakers()},
            "last_sweep": swept_at and swept_at.isoformat(timespec="seconds"),
            "inbox_enabled": settings.ENV.INBOX_ENABLED,
        }
        self.stdout.write(json.dumps(report) if options["json"] else _as_text(report))
        if options["check_drained"] and (still_open := sum(state.open for state in topics)):
            raise CommandError(f"Not drained: {still_open} row(s) are open.")


def _as_text(report: dict[str, Any]) -> str:
    def line(label: str, cells: Any) -> str:
        return f"{label:<8}{''.join(f'{cell:>12}' for cell in cells)}"

    breakers = ", ".join(f"{service} {state}" for service, state in report["breakers"].items())
    return "\n".join(
        [
            line("", Status.values),
            line("inbox", report["inbox"].values()),
            line("outbox", report["outbox"].values()),
            "",
            f"Oldest due:  {report['oldest_due_seconds']} s",
            f"Paused:      {', '.join(report['paused']) or 'nothing'}",
            f"Breakers:    {breakers}",
            f"Last sweep:  {report['last_sweep'] or 'never'}",
            f"Intake:      {'queues' if report['inbox_enabled'] else 'handles in the request'}",
        ]
    )
