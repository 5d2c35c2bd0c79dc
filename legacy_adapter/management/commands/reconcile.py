from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.access import audit
from inbox.text.cells import UnreadableFile
from legacy_adapter.repairs.files import command_line
from legacy_adapter.repairs.files.reconciling import reconcile
from survey.management.arguments import read_day

UNREADABLE = 2  # an exit code


class Command(BaseCommand):
    help = "Holds the hospital's list of surveys against ours. Exits 1 if they differ."

    def add_arguments(self, parser: CommandParser) -> None:
        command_line.add_file(parser, "the column srvyDrawupNo")
        for flag, end in (("--since", "first"), ("--until", "last")):
            meaning = f"the {end} day on which to look for what only we have"
            parser.add_argument(flag, type=read_day, metavar="DAY", help=meaning)

    def handle(self, *args: Any, file: Path, encoding: str, **options: Any) -> None:
        since, until = options["since"], options["until"]
        if since and until and since > until:
            raise CommandError("--since is after --until.", returncode=UNREADABLE)
        try:
            report = reconcile(command_line.read(file), encoding, since, until, audit.shell_user())
        except UnreadableFile as error:
            raise CommandError(command_line.explain(file, error), returncode=UNREADABLE) from None
        self.stdout.write("\n".join(report.remarks))
        for title, findings in report.findings.items():
            if findings:
                self.stdout.write(f"{title}:")
            for finding in findings:
                row = f" (row {finding.line})" if finding.line else ""
                self.stdout.write(f"  {finding.number}{row}: {finding.what}")
        self.stdout.write(str(report))
        if not report.agrees:
            raise CommandError("The lists differ.")
