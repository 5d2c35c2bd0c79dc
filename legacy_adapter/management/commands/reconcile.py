from argparse import ArgumentTypeError
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.access import audit
from inbox.text import dates
from legacy_adapter.repairs.files import command_line
from legacy_adapter.repairs.files.reconciling import reconcile

UNREADABLE = 2


class Command(BaseCommand):
    help = "Holds the hospital's list of surveys against ours. Exits 1 if they differ."

    def add_arguments(self, parser: CommandParser) -> None:
        command_line.add_file(parser, "the column srvyDrawupNo")
        for flag, end in (("--since", "first"), ("--until", "last")):
            meaning = f"the {end} day on which to look for what only we have"
            parser.add_argument(flag, type=_day, metavar="DAY", help=meaning)

    def handle(self, *args: Any, file: Path, encoding: str, **options: Any) -> None:
        since, until = options["since"], options["until"]
        if since and until and since > until:
            raise CommandError("--since is after --until.", returncode=UNREADABLE)
        with command_line.reading(file, UNREADABLE) as data:
            report = reconcile(data, encoding, since, until, audit.shell_user())
        self.stdout.write("\n".join(report.remarks))
        for title, findings in report.findings.items():
            if findings:
                self.stdout.write(f"{title}:")
            for number, line, what in findings:
                self.stdout.write(f"  {number}{f' (row {line})' if line else ''}: {what}")
        self.stdout.write(str(report))
        if not report.agrees:
            raise CommandError("The lists differ.")


def _day(text: str) -> date:
    try:
        return dates.read_day(text)
    except dates.UnreadableDate as error:
        raise ArgumentTypeError(f"{text} {error.fault}.") from None
