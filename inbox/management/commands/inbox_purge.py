from collections.abc import Iterator
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from inbox import retention
from inbox.access import audit
from inbox.background import heartbeats


class Command(BaseCommand):
    help = "Wipes and removes what is past its retention, as beat does every night."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--older-than-days",
            type=float,
            metavar="N",
            help="in place of RETENTION_MESSAGE_DAYS, for COMPLETED and dismissed messages",
        )
        parser.add_argument("--dry-run", action="store_true")

    def handle(self, *args: Any, older_than_days: float | None, **options: Any) -> None:
        if older_than_days is not None and not older_than_days >= 0:
            raise CommandError("--older-than-days must be 0 or more.")
        if options["dry_run"]:
            self.stdout.write("A dry run; nothing is changed.")
            counts = {step.label: step.rows.count() for step in retention.steps(older_than_days)}
        else:
            try:
                with heartbeats.record_round(retention.CHORE):
                    counts = retention.purge(audit.shell_user(), older_than_days, _with_progress)
            except retention.IncompletePurge as failure:
                raise CommandError(f"{failure.cause}. The other steps were done.") from None
        for label, count in counts.items():
            self.stdout.write(f"{count:>9} {label}")


def _with_progress(step: retention.Step, batches: Iterator[int]) -> Iterator[int]:
    with tqdm(desc=step.label, total=step.rows.count(), delay=1) as bar:
        for size in batches:
            bar.update(size)
            yield size
