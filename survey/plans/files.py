"""Reading plans from a table, as a spreadsheet saves one. It has a row for each time point."""

from collections import defaultdict
from string import punctuation

from inbox.phrases import phrase
from inbox.text import tables
from inbox.text.cells import Faulty, Moment, Record, UnreadableFile, unguarded
from survey.catalogue.forms_csv import CONTROL_CHARACTER
from survey.catalogue.spelling import folded
from survey.models.catalogue import TITLE_LENGTH
from survey.plans import rows
from survey.plans.editing import BadCode, Proposal, check_code
from survey.plans.rows import BadRow

REQUIRED = ("planCd", "timepoint", "formCd", "after")
OF_THE_PLAN = ("title", "event")
HEADINGS = {tables.column_name(each): each for each in ("planCd", *rows.COLUMNS, *OF_THE_PLAN)}
KOREAN_HEADINGS = {
    "계획코드": "plancd",
    "시점": "timepoint",
    "서식코드": "formcd",
    "기준일부터": "after",
    "유효일수": "validdays",
    "반복간격": "every",
    "반복종료": "until",
    "제목": "title",
    "기준사건": "event",
}
MOST_ROWS = 5000

Lines = dict[int, dict[str, str]]  # each row's cells, by its line


def read(data: bytes, encoding: str = "utf-8") -> tuple[list[Proposal], list[str]]:
    """Return the file's plans, and remarks on what was not read. Raises UnreadableFile."""
    needed = {tables.column_name(each) for each in REQUIRED}
    wanted = phrase("the headings planCd, timepoint, formCd and after")
    table = tables.read(data, encoding, needed.issubset, wanted, MOST_ROWS, KOREAN_HEADINGS)
    line = table.header.line
    if twice := [heading for name, heading in HEADINGS.items() if table.names.count(name) > 1]:
        raise UnreadableFile(
            phrase("Line {line}: the heading {heading} stands twice.", line=line, heading=twice[0])
        )
    if not table.rows:
        raise UnreadableFile(phrase("Line {line} has the headings, but no row follows.", line=line))

    by_code: dict[str, Lines] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for record in table.rows:
        cells = _cells_in(record, table.names)
        # A stray full stop must not split a plan in two.
        usual = spellings.setdefault(folded(cells["planCd"]).strip(punctuation), cells["planCd"])
        if usual != cells["planCd"]:
            raise _unreadable(record.line, "planCd", phrase("is {usual} further up", usual=usual))
        by_code[usual][record.line] = cells
    headed = zip(table.header.cells, table.names, strict=True)
    unread = ", ".join(heading for heading, name in headed if name and name not in HEADINGS)
    remarks: list[str] = [phrase("Not read: the columns {names}.", names=unread)] if unread else []
    return [_proposal(code, lines) for code, lines in by_code.items()], remarks


def _cells_in(record: Record, names: list[str]) -> dict[str, str]:
    if any(record.cells[len(names) :]) or record.runs_on:
        raise UnreadableFile(
            phrase(
                "Line {line} has more cells than the headings, or a stray quote.", line=record.line
            )
        )
    if record.is_hidden or record.is_struck:
        raise UnreadableFile(
            phrase(
                "Line {line} is hidden or struck through. Delete it, or show it plainly.",
                line=record.line,
            )
        )
    cells = dict.fromkeys(HEADINGS.values(), "")
    for name, cell in zip(names, record.cells, strict=False):
        if name not in HEADINGS:
            continue
        if isinstance(cell, Faulty):
            raise _unreadable(record.line, HEADINGS[name], cell.fault)
        if isinstance(cell, Moment):
            fault = phrase("has been turned into a date. Export the column as text")
            raise _unreadable(record.line, HEADINGS[name], fault)
        cells[HEADINGS[name]] = unguarded(cell)
    return cells


def _proposal(code: str, lines: Lines) -> Proposal:
    numbers = list(lines)
    try:
        check_code(code)
        points = rows.read_all(list(lines.values()))
    except BadCode as bad:
        raise _unreadable(numbers[0], "planCd", bad.args[0]) from None
    except BadRow as bad:
        raise _unreadable(numbers[bad.place], bad.column, bad.fault) from None
    return Proposal(code, _one_value("title", lines), _one_value("event", lines), points)


def _one_value(column: str, lines: Lines) -> str:
    """The value that a plan's rows give for the whole plan. Any of them may leave it blank."""
    found = ""
    for line, cells in lines.items():
        text = " ".join(cells[column].split())
        if text and found and text != found:
            raise _unreadable(line, column, phrase("is {usual} further up", usual=found))
        if len(text) > TITLE_LENGTH or CONTROL_CHARACTER.search(text):
            fault = phrase("must be plain text of at most {most} characters", most=TITLE_LENGTH)
            raise _unreadable(line, column, fault)
        found = found or text
    return found


def _unreadable(line: int, heading: str, fault: str) -> UnreadableFile:
    return UnreadableFile(
        phrase("Line {line}: {heading} {fault}.", line=line, heading=heading, fault=fault)
    )
