"""The sheets of an xlsx file, with each cell as the text that it stands for."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

import openpyxl

from inbox.phrases import joined, phrase
from inbox.text.cells import Faulty, Moment, Number, Record, UnreadableFile

MAX_UNPACKED_BYTES = 32 * 2**20
MAX_CELLS = 3_000_000  # an empty row counts as one
EXACT_DIGITS = 15  # a spreadsheet keeps no more of a number
FORMAT_PARTS = re.compile(r'(0)|"([^"]*)"|\\(.)|([- ()])|_.|(.)')
HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\s[^<>]*?\bhidden=["'](?:1|true)""")

NO_RESULT = Faulty.because(phrase("is a formula with no saved result. Paste it as a value"))
ERROR = Faulty.because(phrase("holds a spreadsheet's error, such as #N/A"))
ROUNDED = Faulty.because(
    phrase("has lost its digits after the {place}th. Export it as text", place=EXACT_DIGITS)
)


def sheets_in(data: bytes) -> dict[str, list[Record]]:
    """The visible ones, by their names."""
    try:
        if sum(part.file_size for part in _parts(data)) > MAX_UNPACKED_BYTES:
            size = MAX_UNPACKED_BYTES // 2**20
            raise _too_large(phrase("The workbook unpacks to over {size} MiB.", size=size))
        return _read(data)
    except UnreadableFile:
        raise
    except Exception:  # openpyxl raises whatever a broken part happens to cause
        raise UnreadableFile(phrase("The file is damaged, or is neither xlsx nor CSV.")) from None


def has_hidden_rows(data: bytes) -> bool:
    """Of a workbook that has been read. openpyxl does not tell unless it loads all of it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = (name for name in archive.namelist() if re.search(r"worksheets/[^/]+xml$", name))
        return any(HIDDEN_ROW.search(archive.read(name)) for name in sheets)


def _parts(data: bytes) -> list[zipfile.ZipInfo]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.infolist()


def _read(data: bytes) -> dict[str, list[Record]]:
    """openpyxl gives either formulas or their results, so a file that has any is read twice."""
    sheets: dict[str, list[Record]] = {}
    formulas: dict[tuple[str, int], list[str]] = {}
    for name, line, row in _rows(data, results=False):
        if any(cells := [_text(cell) for cell in row]):
            sheets.setdefault(name, []).append(Record(line, cells))
        if any(cell is NO_RESULT for cell in cells):
            formulas[name, line] = cells
    for name, line, row in _rows(data, results=True) if formulas else ():
        for place, cell in enumerate(cells := formulas.get((name, line), [])):
            result = row[place]
            # A program that calculates nothing writes no result, or 0.
            if cell is NO_RESULT and (result.data_type != "n" or result.value):
                cells[place] = _text(result)
    return {name: [each for each in rows if any(each.cells)] for name, rows in sheets.items()}


def _rows(data: bytes, results: bool) -> Iterator[tuple[str, int, Any]]:
    book: Any = openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=results, keep_links=False
    )
    room = MAX_CELLS
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # the size that a sheet declares is often wrong
        for line, row in enumerate(sheet.rows if sheet.sheet_state == "visible" else (), start=1):
            if (room := room - (len(row) or 1)) < 0:
                most = f"{MAX_CELLS:,}"
                raise _too_large(phrase("The workbook spans over {most} cells.", most=most))
            if row:
                yield sheet.title, line, row


def _too_large(how: str) -> UnreadableFile:
    remedy = phrase("Copy the list into a new one, or save it as CSV.")
    return UnreadableFile(joined(" ", [how, remedy]))


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case _ if cell.data_type == "f":
            return NO_RESULT
        case _ if cell.data_type == "e":
            return ERROR
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number):
            return _number(number, cell.number_format)
        case datetime() as moment if moment.time() == time():
            return Moment(moment.date().isoformat())
        case date() | time() | timedelta() as moment:
            return Moment(moment)
    return str(cell.value).strip()


def _number(number: float, number_format: str) -> str:
    if abs(number) >= 10**EXACT_DIGITS:
        return ROUNDED
    if number < 0 or number != int(number):
        return Number(number)
    digits, places = str(int(number)), _places(number_format)
    if (width := places.count(None)) == 0:
        return Number(digits)
    digits = digits.zfill(width)
    first = len(digits) - width + 1  # the first place takes all that the others leave
    filling = iter([digits[:first], *digits[first:]])
    return "".join(next(filling) if each is None else each for each in places).strip()


@lru_cache(maxsize=256)
def _places(number_format: str) -> list[str | None]:
    """Of a format such as 00000000 or 000-0000-0000: None for each digit, and the text between."""
    parts = FORMAT_PARTS.findall(number_format.partition(";")[0])
    places = [None if digit else "".join(text) for digit, *text, _ in parts]
    is_another_kind = any(other for *_, other in parts)
    return [] if is_another_kind or places.count(None) < 2 else places
