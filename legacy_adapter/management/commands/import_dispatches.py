from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from inbox.access import audit
from legacy_adapter.files import cautions, command_line, importing, listing
from legacy_adapter.files.plan import Plan, make_plan


class Command(BaseCommand):
    help = "Takes in the dispatches of a file, as if the hospital had sent those that we lack."

    def add_arguments(self, parser: CommandParser) -> None:
        command_line.add_file(parser, "the columns srvyDrawupNo, patno and formCd")
        parser.add_argument("--dry-run", action="store_true", help="only say what it would do")
        parser.add_argument("--no-notice", action="store_true", help="message no patient")

    def handle(self, *args: Any, file: Path, encoding: str, **options: Any) -> None:
        with command_line.reading(file, exit_code=1) as data:
            plan = make_plan(data, encoding, notify=not options["no_notice"])
        if plan.errors:
            lines = [*plan.listing.remarks(), *listing.in_words(plan.errors)]
            raise CommandError("\n".join([f"{file} has errors. Nothing was imported.", *lines]))
        warnings = [f"Warning: {caution}" for caution in cautions.about(plan)]
        self.stdout.write("\n".join([*plan.counts(), *warnings, plan.headline()]))
        self.stdout.flush()
        self.stdout.write("A dry run; nothing is stored." if options["dry_run"] else _run(plan))


def _run(plan: Plan) -> str:
    counts = importing.Counts()
    try:
        with tqdm(desc="Importing", total=len(plan.going), unit="row", delay=1) as bar:
            for size in importing.run(importing.parts_of(plan), audit.shell_user(), counts):
                bar.update(size)
    except (importing.BrokenOff, KeyboardInterrupt) as error:
        raise CommandError(counts.broken_off(str(error) or "It was interrupted.")) from None
    return str(counts)
