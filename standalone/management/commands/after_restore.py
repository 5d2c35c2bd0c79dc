from datetime import datetime
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import transaction

from inbox.access import audit
from standalone.restoring import later_state, repeating, report, securing


class Command(BaseCommand):
    help = "Makes a restored database safe to start. `restore` runs this itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--point-in-time",
            action="store_true",
            help="makes no difference: the database itself shows how far it is complete",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        actor = audit.shell_user()
        with transaction.atomic():
            complete_until = securing.secure(actor)
        lines = _use_later_state(complete_until, actor)
        self.stdout.write("\n".join(lines or report.describe_unknown_losses(complete_until)))


def _use_later_state(complete_until: datetime, actor: audit.Actor) -> list[str]:
    """Return the report, or nothing if no later state of this database is at hand."""
    if not later_state.connect():
        return []
    later_moment = securing.find_last_moment(later_state.LATER)
    if later_moment is None or later_moment < complete_until:
        return []
    securing.pass_the_ids_of(later_state.LATER)
    losses = report.list_losses(complete_until, actor)
    repeated = repeating.repeat_all(complete_until, actor)
    return report.describe_known_losses(complete_until, later_moment, losses, repeated)
