from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.access import audit
from survey.models import Form
from survey.questions.fhir_reader import UnusableQuestionnaire
from survey.questions.importing import import_questionnaire


class Command(BaseCommand):
    help = "Gives a form a new version of its questions, from a FHIR R4 Questionnaire."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("code", metavar="FORM_CD")
        parser.add_argument("file", metavar="FILE.json", type=Path)
        parser.add_argument(
            "--total", metavar="LINK_ID", default="", help="the total score's item, if unmarked"
        )

    def handle(self, *args: Any, code: str, file: Path, total: str, **options: Any) -> None:
        form = Form.objects.filter(code=code).first()
        if form is None:
            raise CommandError(f"Form {code} is not registered. Add it first, or see import_forms.")
        try:
            report = import_questionnaire(form, file.read_bytes(), total)
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        except UnusableQuestionnaire as error:
            raise CommandError(f"{file} was not imported.\n{error}") from None
        audit.record(audit.shell_user(), "import questionnaire", report[0])
        self.stdout.write("\n".join(report))
