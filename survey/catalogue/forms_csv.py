"""Importing forms and their groups from a CSV file, as a spreadsheet saves one."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db import transaction

from inbox.text.charsets import decode
from survey.catalogue import missing
from survey.catalogue.spelling import Spellings, folded
from survey.models import Distribution, Form, Group
from survey.models.catalogue import CODE_LENGTH

COLUMNS = {"formcd": "formCd", "title": "title", "grpcd": "grpCd"}
DELIMITERS = ",;\t|"
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MAX_BYTES = 5 * 1024 * 1024


class UnreadableFile(Exception):
    pass


class OtherEncoding(UnreadableFile):
    pass


@dataclass(frozen=True)
class Row:
    line: int
    form_code: str
    title: str
    group_code: str


@dataclass
class Imported:
    forms: int = 0
    groups: int = 0
    distributions: int = 0
    remedies: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        return (
            f"Created {self.forms} form(s), {self.groups} group(s) "
            f"and {self.distributions} distribution(s)."
        )


@transaction.atomic
def import_forms(data: bytes, encoding: str = "utf-8") -> Imported:
    """Create what is missing: all of it, or nothing."""
    imported = Imported()
    rows = read_rows(data, encoding)
    _require_known_spellings(rows)
    for row in rows:
        form, new_form = Form.objects.get_or_create(
            code=row.form_code, defaults={"title": row.title}
        )
        group, new_group = Group.objects.get_or_create(code=row.group_code)
        _, distributed = Distribution.objects.get_or_create(form=form, group=group)
        imported.forms += new_form
        imported.groups += new_group
        imported.distributions += distributed
        imported.remedies |= missing.supplied_by(form.code, [group.code])
    return imported


def _require_known_spellings(rows: list[Row]) -> None:
    forms, groups = Spellings(Form), Spellings(Group)
    for row in rows:
        for heading, code, known in (
            ("formCd", row.form_code, forms),
            ("grpCd", row.group_code, groups),
        ):
            if twin := known.twin_of(code):
                raise UnreadableFile(f"Line {row.line}: {heading} {code} is registered as {twin}.")


def read_rows(data: bytes, encoding: str = "utf-8") -> list[Row]:
    text = _text(data, encoding)
    delimiter = next((each for each in DELIMITERS if _has_header(text, each)), None)
    if delimiter is None:
        raise UnreadableFile("No line has the headings formCd, title and grpCd.")
    records = _records(text, delimiter)
    line, header = next((line, cells) for line, cells in records if _is_header(cells))
    names = [_column_name(cell) for cell in header]
    if twice := [heading for name, heading in COLUMNS.items() if names.count(name) > 1]:
        raise UnreadableFile(f"Line {line}: the heading {twice[0]} stands twice.")

    rows = [_row(line, cells, names) for line, cells in records if not _is_header(cells)]
    if not rows:
        raise UnreadableFile(f"Line {line} has the headings, but no row follows.")
    _require_consistent(rows)
    return rows


def _require_consistent(rows: list[Row]) -> None:
    first_of_form: dict[str, Row] = {}
    spellings: dict[tuple[str, str], str] = {}
    for row in rows:
        for heading, code in (("formCd", row.form_code), ("grpCd", row.group_code)):
            usual = spellings.setdefault((heading, folded(code)), code)
            if usual != code:
                raise UnreadableFile(f"Line {row.line}: {heading} {code} is {usual} further up.")
        first = first_of_form.setdefault(row.form_code, row)
        if first.title != row.title:
            raise UnreadableFile(
                f"Line {row.line}: form {row.form_code} has another title on line {first.line}."
            )


def _text(data: bytes, encoding: str) -> str:
    if len(data) > MAX_BYTES:
        raise UnreadableFile(f"The file is over {MAX_BYTES // 2**20} MiB.")
    try:
        return decode(data, encoding)
    except LookupError:
        raise UnreadableFile(f"The encoding {encoding} is unknown.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise OtherEncoding(
            f"Line {line} is not {encoding}. Save the file as CSV UTF-8, or choose its encoding."
        ) from None


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line on which it starts."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            if any(cells := [cell.strip() for cell in record]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableFile(f"Line {line}: {error}.") from None


def _has_header(text: str, delimiter: str) -> bool:
    return any(_is_header(cells) for _, cells in _records(text, delimiter))


def _is_header(cells: list[str]) -> bool:
    return set(COLUMNS) <= set(map(_column_name, cells))


def _column_name(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading).lower()


def _row(line: int, cells: list[str], names: list[str]) -> Row:
    if any(cells[len(names) :]):
        raise UnreadableFile(
            f"Line {line} has more cells than the headings. Put quotes around a title that holds "
            "the separator."
        )
    values = dict(zip(names, cells, strict=False))
    values["title"] = " ".join(values.get("title", "").split())
    for name, heading in COLUMNS.items():
        value = values.get(name, "")
        if not value:
            raise UnreadableFile(f"Line {line}: {heading} is empty.")
        # A title may hold emoji, whose joiners count as unprintable.
        is_plain = not CONTROL_CHARACTER.search(value) if name == "title" else value.isprintable()
        if len(value) > CODE_LENGTH or not is_plain:
            raise UnreadableFile(
                f"Line {line}: {heading} must be plain text of at most {CODE_LENGTH} characters."
            )
    return Row(line, values["formcd"], values["title"], values["grpcd"])
