from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from inbox.access import audit
from inbox.models import Message
from inbox.phrases import phrase
from survey.catalogue.forms_csv import import_forms
from survey.management.arguments import read_table


class Command(BaseCommand):
    help = "Creates the forms, groups and distributions of a CSV or xlsx file: all, or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="columns formCd, title and grpCd")
        parser.add_argument("--encoding", default="utf-8", help="Korean Excel writes cp949")

    def handle(self, *args: Any, file: Path, encoding: str, **options: Any) -> None:
        imported = read_table(file, encoding, import_forms)
        audit.record(audit.shell_user(), phrase("import forms"), str(imported))
        self.stdout.write(str(imported))
        if waiting := Message.objects.dead().filter(remedy__in=imported.remedies).count():
            noun, pronoun = ("message", "it") if waiting == 1 else ("messages", "them")
            self.stdout.write(
                f"{waiting} DEAD {noun} failed for want of these. "
                f"Requeue {pronoun} on the console's Failures page, or with inbox_requeue."
            )
