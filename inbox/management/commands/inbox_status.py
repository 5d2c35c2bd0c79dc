import json
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.models import Status
from inbox.monitoring import services, status, vitals


class Command(BaseCommand):
    help = "Shows the rows by state, the services and the chores."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")
        parser.add_argument(
            "--check-drained",
            action="store_true",
            help="exit with 1 while any row is open",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        topics = status.topics()
        swept_at, states = status.last_sweep(), services.states()
        report = {
            **status.counts_by_box(topics),
            "oldest_due_seconds": round(max(state.oldest_due_seconds for state in topics), 1),
            "oldest_open_seconds": round(max(state.oldest_open_seconds for state in topics), 1),
            "oldest_open": {
                state.topic.name: state.oldest_open.pk for state in topics if state.oldest_open
            },
            "paused": [state.topic.name for state in topics if state.paused_since],
            "breakers": {state.breaker.service: state.breaker.state for state in states},
            "services": {state.breaker.service: state.condition for state in states},
            "chores_in_trouble": [
                state.chore.name for state in status.chores() if state.is_in_trouble
            ],
            "vitals": {vital.name: vital.state for vital in vitals.measure_all()},
            "last_sweep": swept_at.isoformat(timespec="seconds") if swept_at else None,
            "inbox_enabled": settings.ENV.INBOX_ENABLED,
        }
        self.stdout.write(json.dumps(report) if options["json"] else _as_text(report))
        still_open = sum(state.open for state in topics)
        if options["check_drained"] and still_open:
            rows_are = "row is" if still_open == 1 else "rows are"
            raise CommandError(f"Not drained: {still_open} {rows_are} open.")


def _as_text(report: dict[str, Any]) -> str:
    def line(label: str, cells: Any) -> str:
        return f"{label:<8}{''.join(f'{cell:>12}' for cell in cells)}"

    def pairs(part: str, between: str = " ") -> str:
        return ", ".join(f"{name}{between}{value}" for name, value in report[part].items())

    oldest = f" ({pairs('oldest_open', ' #')})" if report["oldest_open"] else ""
    troubled = ", ".join(report["chores_in_trouble"])
    return "\n".join(
        [
            line("", Status.values),
            line("inbox", report["inbox"].values()),
            line("outbox", report["outbox"].values()),
            "",
            f"Oldest due:  {report['oldest_due_seconds']} s",
            f"Oldest open: {report['oldest_open_seconds']} s{oldest}",
            f"Paused:      {', '.join(report['paused']) or 'nothing'}",
            f"Breakers:    {pairs('breakers')}",
            f"Services:    {pairs('services')}",
            f"Chores:      {f'late or failing: {troubled}' if troubled else 'none is late'}",
            f"Vitals:      {pairs('vitals', ': ')}",
            f"Last sweep:  {report['last_sweep'] or 'never'}",
            f"Intake:      {'queues' if report['inbox_enabled'] else 'handles in the request'}",
        ]
    )
