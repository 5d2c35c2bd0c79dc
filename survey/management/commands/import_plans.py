from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import transaction

from inbox.access import audit
from inbox.models import Message
from survey.catalogue import missing
from survey.management.arguments import read_table
from survey.plans import editing, files


class Command(BaseCommand):
    help = "Creates or changes the plans of a CSV or xlsx file, and says whom that affects."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file",
            type=Path,
            help="columns planCd, timepoint, formCd, after, validDays, every, until",
        )
        parser.add_argument("--encoding", default="utf-8", help="Korean Excel writes cp949")
        parser.add_argument("--dry-run", action="store_true", help="only say whom it would affect")

    def handle(self, *args: Any, file: Path, encoding: str, dry_run: bool, **options: Any) -> None:
        proposals, lines = read_table(file, encoding, files.read)
        with transaction.atomic():
            for proposal in proposals:
                if dry_run:
                    effect = editing.find_effect(proposal)
                    report = editing.foretell(proposal, effect)
                else:
                    report, effect = editing.save(proposal, audit.shell_user())
                lines += [*report, *effect.name_orders(), *editing.find_cautions(proposal)]
        if dry_run:
            lines.append("Nothing was saved.")
        elif Message.objects.dead().filter(remedy__in=[missing.form(x.code) for x in proposals]):
            lines.append("DEAD messages name these plans. Requeue them on the Failures page.")
        self.stdout.write("\n".join(lines))
