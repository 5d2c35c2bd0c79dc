import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize

from inbox.access import audit
from survey.management.arguments import read_day
from survey.models import Form, Plan
from survey.reporting.export.columns import Unexportable
from survey.reporting.export.table import FORMATS, ConsentNeeded, Table


class Command(BaseCommand):
    help = "Writes a form's surveys and answers as a table, under pseudonyms, with a codebook."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("code", metavar="FORM_CD", help="or a plan's code, for a row a patient")
        parser.add_argument("file", metavar="FILE", type=Path, help="ending in .csv or .xlsx")
        parser.add_argument("--reason", metavar="TEXT", required=True, help="for the audit log")
        parser.add_argument(
            "--identifiers", action="store_true", help="add the patients' names and numbers"
        )
        basis = parser.add_mutually_exclusive_group()
        basis.add_argument(
            "--consent",
            metavar="CODE",
            action="append",
            default=[],
            help="leave out those who have not given this consent; may be repeated",
        )
        basis.add_argument("--no-consent-applies", action="store_true", help="leave out nobody")
        for flag, edge in (("--since", "first"), ("--until", "last")):
            words = f"the {edge} day of registration, as in 2027-01-31"
            parser.add_argument(flag, metavar="DAY", type=read_day, help=words)

    def handle(self, *args: Any, code: str, file: Path, reason: str, **options: Any) -> None:
        source = Form.objects.filter(code=code).first() or Plan.objects.filter(code=code).first()
        ending = file.suffix.lower()[1:]
        if source is None:
            raise CommandError(f"Form {code} is not registered. Letter case matters.")
        if ending not in FORMATS:
            raise CommandError("The file's name must end in .csv or .xlsx.")
        if not reason.strip():
            raise CommandError("Give a reason. It goes into the audit log.")
        consents, no_consent_applies = options["consent"], options["no_consent_applies"]
        actor, codebook = audit.shell_user(), file.with_suffix(".codebook.csv")
        try:
            table = Table(source, options["identifiers"], options["since"], options["until"])
            with tempfile.TemporaryDirectory(dir=file.parent) as folder:
                count, parts = table.export(ending, actor, reason, consents, no_consent_applies)
                _write(parts, Path(folder), file)
                if ending == "csv":
                    _write(table.codebook_as_csv(), Path(folder), codebook)
        except ConsentNeeded as why:
            raise CommandError(
                f"Nothing was exported. {why} Give --consent CODE to leave out those who have not "
                "given the consent that this export rests on, or --no-consent-applies."
            ) from None
        except Unexportable as why:
            raise CommandError(str(why)) from None
        except OSError as error:
            raise CommandError(f"{file} cannot be written: {error.strerror}.") from None
        where = codebook if ending == "csv" else "its second sheet"
        noun = "patient" if isinstance(source, Plan) else "survey"
        self.stdout.write(
            f"Wrote {count} {noun}{pluralize(count)} to {file}. The codebook is {where}."
        )


def _write(parts: Iterable[bytes], folder: Path, file: Path) -> None:
    """Write the file completely or not at all, readable only by its owner."""
    draft = folder / file.name
    draft.touch(0o600)
    with draft.open("wb") as opened:
        opened.writelines(parts)
    draft.replace(file)
