from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from inbox.access import audit
from inbox.text.cells import UnreadableFile
from legacy_adapter.repairs.files import cautions, command_line, doubts, importing
from legacy_adapter.repairs.files.plan import Plan, make_plan

STOPPED = "may message the wrong person, or at the wrong time. Nothing was imported."
HOW_TO_GO_ON = (
    "Correct the file and import it again. If it is right as it is, give --force; "
    "with --dry-run too, that shows what would be imported."
)


class Command(BaseCommand):
    help = "Takes in the dispatches of a file, as if the hospital had sent those that we lack."

    def add_arguments(self, parser: CommandParser) -> None:
        command_line.add_file(parser, "the columns srvyDrawupNo, patno and formCd")
        parser.add_argument("--dry-run", action="store_true", help="only say what it would do")
        parser.add_argument("--no-notice", action="store_true", help="message no patient")
        parser.add_argument(
            "--force",
            action="store_true",
            help="import though the file may message the wrong person, or at the wrong time",
        )

    def handle(self, *args: Any, file: Path, encoding: str, **options: Any) -> None:
        try:
            plan = make_plan(command_line.read(file), encoding, notify=not options["no_notice"])
        except UnreadableFile as error:
            raise CommandError(command_line.explain(file, error)) from None
        if plan.listing.errors:
            lines = [*plan.listing.describe_unread_parts(), *plan.listing.describe_errors()]
            raise CommandError("\n".join([f"{file} has errors. Nothing was imported.", *lines]))
        doubted, force = doubts.find(plan), options["force"]
        named = [f"Doubt: {doubt}" for doubt in doubted]
        warnings = [f"Warning: {caution}" for caution in cautions.find(plan)]
        if doubted and not force:
            raise CommandError("\n".join([f"{file} {STOPPED}", *named, *warnings, HOW_TO_GO_ON]))
        self.stdout.write("\n".join([*plan.describe_counts(), *named, *warnings, plan.headline()]))
        self.stdout.flush()
        if options["dry_run"]:
            self.stdout.write("A dry run; nothing is stored.")
        else:
            self.stdout.write(_run(plan, importing.split_into_parts(plan, doubted), force))


def _run(plan: Plan, parts: list[importing.Part], force: bool) -> str:
    counts = importing.Counts()
    try:
        with tqdm(desc="Importing", total=len(plan.to_import), unit="row", delay=1) as bar:
            for size in importing.run(parts, audit.shell_user(), counts, force):
                bar.update(size)
    except (importing.BrokenOff, KeyboardInterrupt) as error:
        raise CommandError(counts.describe_break(str(error) or "It was interrupted.")) from None
    return str(counts)
