"""A table as a CSV or xlsx file, in parts: it is never whole in memory, and touches no disk."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from xml.sax.saxutils import escape

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from inbox.text.cells import defused

Cell = str | int | float | None
Row = Sequence[Cell]
Batches = Iterable[Iterable[Row]]

MOST_XLSX_ROWS, MOST_XLSX_COLUMNS = 1_048_575, 16_384  # the format's, beside a row of headings
MOST_XLSX_CELLS = 20_000_000  # about the 2 GiB that a part of a plain zip file holds
FIRST_SHEET = "xl/worksheets/sheet1.xml"
# XML cannot hold these, or would change them. A text that looks like their escape needs one too.
UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def as_csv(headings: Row, batches: Batches) -> Iterator[bytes]:
    yield "\ufeff".encode() + csv_lines([headings])  # without the mark, Excel misreads UTF-8
    yield from map(csv_lines, batches)


def csv_lines(rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    safe = (
        [defused(cell) if isinstance(cell, str) and not cell.isalnum() else cell for cell in row]
        for row in rows
    )
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(safe)
    return text.getvalue().encode()


def fits_xlsx(rows: int, columns: int) -> bool:
    is_within_sheet = rows <= MOST_XLSX_ROWS and columns <= MOST_XLSX_COLUMNS
    return is_within_sheet and rows * columns <= MOST_XLSX_CELLS


def as_xlsx(
    name: str, headings: Row, batches: Batches, further: Mapping[str, Sequence[Row]] | None = None
) -> Iterator[bytes]:
    """A workbook in which text stays text, where CSV would make a number of 00012345.

    XlsxWriter and openpyxl keep a long sheet in memory or in a plain temporary file. So
    XlsxWriter makes only an empty workbook, and the rows are streamed into its first sheet.
    """
    pipe, columns = _Pipe(), [xl_col_to_name(place) for place in range(len(headings))]
    with (
        zipfile.ZipFile(_workbook({name: [headings], **(further or {})})) as frame,
        zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for part in frame.namelist():
            if part != FIRST_SHEET:
                archive.writestr(part, frame.read(part))
        head, end_tag, tail = frame.read(FIRST_SHEET).partition(b"</sheetData>")
        with archive.open(FIRST_SHEET, "w") as sheet:
            sheet.write(re.sub(rb"<dimension [^>]*>", b"", head))  # it counts only the headings
            lines = itertools.count(2)
            for batch in batches:
                rows = [_row(str(next(lines)), columns, row) for row in batch]
                sheet.write("".join(rows).encode())
                yield pipe.take()
            sheet.write(end_tag + tail)
    yield pipe.take()


def _workbook(sheets: Mapping[str, Sequence[Row]]) -> io.BytesIO:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        text = workbook.add_format({"num_format": "@"})  # the only one, so `_row` knows it as 1
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(rows[0]) - 1, 20)
            for line, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        sheet.write_string(line, column, cell, text)
                    else:
                        sheet.write(line, column, cell)
    return file


def _row(line: str, columns: list[str], row: Row) -> str:
    cells = [
        f'<c r="{column}{line}" s="1" t="inlineStr"><is>'
        f'<t xml:space="preserve">{cell if cell.isalnum() else _escaped(cell)}</t></is></c>'
        if isinstance(cell, str)
        else f'<c r="{column}{line}"><v>{cell}</v></c>'
        for column, cell in zip(columns, row, strict=True)
        if cell is not None and cell != ""
    ]
    return f'<row r="{line}">{"".join(cells)}</row>'


def _escaped(text: str) -> str:
    return escape(UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))


class _Pipe(io.RawIOBase):
    """A file that cannot seek, so that zipfile never goes back to the bytes already taken."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        taken, self._parts = b"".join(self._parts), []
        return taken
