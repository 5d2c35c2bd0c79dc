"""Importing forms and their groups from a table, as a spreadsheet saves one."""

import re
from dataclasses import dataclass, field

from django.db import transaction

from inbox.phrases import counted, phrase
from inbox.text import tables
from inbox.text.cells import Faulty, UnreadableFile
from survey.catalogue import missing
from survey.catalogue.spelling import Spellings, folded
from survey.models import Distribution, Form, Group, Plan
from survey.models.catalogue import CODE_LENGTH

COLUMNS = {"formcd": "formCd", "title": "title", "grpcd": "grpCd"}
KOREAN_HEADINGS = {
    "서식코드": "formcd",
    "제목": "title",
    "서식명": "title",
    "대상그룹": "grpcd",
    "그룹코드": "grpcd",
}
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Row:
    line: int
    form_code: str
    title: str
    group_code: str

    @property
    def codes(self) -> dict[str, str]:
        return {"formCd": self.form_code, "grpCd": self.group_code}


@dataclass
class Imported:
    forms: int = 0
    groups: int = 0
    distributions: int = 0
    remedies: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        return phrase(
            "Created {forms}, {groups} and {distributions}.",
            forms=counted("{count} form", "{count} forms", self.forms),
            groups=counted("{count} group", "{count} groups", self.groups),
            distributions=counted(
                "{count} distribution", "{count} distributions", self.distributions
            ),
        )


@transaction.atomic
def import_forms(data: bytes, encoding: str = "utf-8") -> Imported:
    """Create what is missing: all of it, or nothing."""
    imported = Imported()
    rows = _read_rows(data, encoding)
    _require_known_spellings(rows)
    for row in rows:
        form, new_form = Form.objects.get_or_create(
            code=row.form_code, defaults={"title": row.title}
        )
        group, new_group = Group.objects.get_or_create(code=row.group_code)
        _, distributed = Distribution.objects.get_or_create(form=form, group=group)
        imported.forms += int(new_form)
        imported.groups += int(new_group)
        imported.distributions += int(distributed)
        imported.remedies |= missing.supplied_by(form.code, [group.code])
    return imported


def _require_known_spellings(rows: list[Row]) -> None:
    known = {"formCd": Spellings(Form), "grpCd": Spellings(Group)}
    plan_codes = set(Plan.objects.values_list("code", flat=True))
    for row in rows:
        if row.form_code in plan_codes:
            raise UnreadableFile(
                phrase("Line {line}: {code} is a plan's code.", line=row.line, code=row.form_code)
            )
        for heading, code in row.codes.items():
            if twin := known[heading].twin_of(code):
                raise UnreadableFile(
                    phrase(
                        "Line {line}: {heading} {code} is registered as {twin}.",
                        line=row.line,
                        heading=heading,
                        code=code,
                        twin=twin,
                    )
                )


def _read_rows(data: bytes, encoding: str) -> list[Row]:
    wanted = phrase("the headings formCd, title and grpCd")
    table = tables.read(data, encoding, set(COLUMNS).issubset, wanted, synonyms=KOREAN_HEADINGS)
    line, names = table.header.line, table.names
    if twice := [heading for name, heading in COLUMNS.items() if names.count(name) > 1]:
        raise UnreadableFile(
            phrase("Line {line}: the heading {heading} stands twice.", line=line, heading=twice[0])
        )

    rows = [_row(record.line, record.cells, names) for record in table.rows]
    if not rows:
        raise UnreadableFile(phrase("Line {line} has the headings, but no row follows.", line=line))
    _require_consistent(rows)
    return rows


def _require_consistent(rows: list[Row]) -> None:
    first_of_form: dict[str, Row] = {}
    spellings: dict[tuple[str, str], str] = {}
    for row in rows:
        for heading, code in row.codes.items():
            usual = spellings.setdefault((heading, folded(code)), code)
            if usual != code:
                raise UnreadableFile(
                    phrase(
                        "Line {line}: {heading} {code} is {usual} further up.",
                        line=row.line,
                        heading=heading,
                        code=code,
                        usual=usual,
                    )
                )
        first = first_of_form.setdefault(row.form_code, row)
        if first.title != row.title:
            raise UnreadableFile(
                phrase(
                    "Line {line}: form {form} has another title on line {first}.",
                    line=row.line,
                    form=row.form_code,
                    first=first.line,
                )
            )


def _row(line: int, cells: list[str], names: list[str]) -> Row:
    if any(cells[len(names) :]):
        raise UnreadableFile(
            phrase(
                "Line {line} has more cells than the headings. Put quotes around a title that "
                "holds the separator.",
                line=line,
            )
        )
    values = dict(zip(names, cells, strict=False))
    texts = [_checked(values.get(name, ""), heading, line) for name, heading in COLUMNS.items()]
    return Row(line, *texts)


def _checked(cell: str, heading: str, line: int) -> str:
    if isinstance(cell, Faulty):
        raise UnreadableFile(
            phrase("Line {line}: {heading} {fault}.", line=line, heading=heading, fault=cell.fault)
        )
    text = " ".join(cell.split()) if heading == "title" else cell
    if not text:
        raise UnreadableFile(phrase("Line {line}: {heading} is empty.", line=line, heading=heading))
    # A title may hold emoji, whose joiners count as unprintable.
    is_plain = not CONTROL_CHARACTER.search(text) if heading == "title" else text.isprintable()
    if len(text) > CODE_LENGTH or not is_plain:
        raise UnreadableFile(
            phrase(
                "Line {line}: {heading} must be plain text of at most {most} characters.",
                line=line,
                heading=heading,
                most=CODE_LENGTH,
            )
        )
    return text
