"""The one reader of tables, from CSV or xlsx as people save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from unicodedata import normalize

from django.utils.translation import gettext_lazy as _

from inbox.phrases import phrase
from inbox.text.cells import Record, UnreadableFile
from inbox.text.charsets import decode

MAX_BYTES = 5 * 2**20
DELIMITERS = ",;\t|"
ENCODINGS = [
    ("utf-8", "UTF-8"),
    ("cp949", _("Korean Excel (CP949)")),
    ("cp1252", _("Western Excel")),
]
XLSX_START = b"PK\x03\x04"
XLS_START = b"\xd0\xcf\x11\xe0"  # a workbook with a password starts so too

HeaderTest = Callable[[list[str]], bool]  # it gets a row's cells as `column_name` gives them


class OtherEncoding(UnreadableFile):
    pass


@dataclass(frozen=True)
class Table:
    header: Record
    rows: list[Record]
    other_sheets: list[str]  # those that hold something, but not the headings
    has_hidden_rows: bool

    @property
    def names(self) -> list[str]:
        return _names(self.header)


def column_name(heading: str) -> str:
    return re.sub(r"[\s_\ufeff-]", "", normalize("NFKC", heading)).lower()


def read(
    data: bytes, encoding: str, is_header: HeaderTest, wanted: str, most_rows: int | None = None
) -> Table:
    """What follows the first row of headings. `wanted` names them, for when there is none."""
    if len(data) > MAX_BYTES:
        raise UnreadableFile(phrase("The file is over {size} MiB.", size=MAX_BYTES // 2**20))
    if data.startswith(XLS_START):
        raise UnreadableFile(
            phrase("The file is an old xls or has a password. Save it as plain xlsx.")
        )
    if data.startswith(XLSX_START):
        from inbox.text import workbooks  # openpyxl would cost every worker process its memory

        records, other_sheets = _from_sheets(workbooks.sheets_in(data), is_header)
        has_hidden_rows = workbooks.has_hidden_rows(data)
    else:
        records = _from_text(_text(data, encoding), is_header)
        other_sheets, has_hidden_rows = [], False
    header = next((record for record in records if is_header(_names(record))), None)
    if header is None:
        raise UnreadableFile(phrase("No line has {wanted}.", wanted=wanted))
    rows = list(islice(_below(header, records, is_header), most_rows and most_rows + 1))
    if most_rows and len(rows) > most_rows:
        raise UnreadableFile(
            phrase("The file has over {most} rows. Split it.", most=f"{most_rows:,}")
        )
    return Table(header, rows, other_sheets, has_hidden_rows)


def _below(header: Record, records: Iterator[Record], is_header: HeaderTest) -> Iterator[Record]:
    """Pages and joined files repeat the headings."""
    for record in records:
        if not is_header(names := _names(record)):
            yield record
        elif ",".join(names).rstrip(",") != ",".join(_names(header)).rstrip(","):
            raise UnreadableFile(
                phrase(
                    "Line {line} has other headings than line {first}.",
                    line=record.line,
                    first=header.line,
                )
            )


def _names(record: Record) -> list[str]:
    return [cell and column_name(cell) for cell in record.cells]


def _from_sheets(
    sheets: dict[str, list[Record]], is_header: HeaderTest
) -> tuple[Iterator[Record], list[str]]:
    headed = [name for name, rows in sheets.items() if any(map(is_header, map(_names, rows)))]
    filled = [name for name in headed if not is_header(_names(sheets[name][-1]))]
    if len(filled) > 1:
        raise UnreadableFile(
            phrase(
                "The sheets {one} and {other} both have the headings. Keep one in a file.",
                one=filled[0],
                other=filled[1],
            )
        )
    chosen = next(iter(filled or headed), "")
    return iter(sheets.get(chosen, [])), [name for name in sheets if name not in headed]


def _from_text(text: str, is_header: HeaderTest) -> Iterator[Record]:
    """By the first delimiter with which it has the headings."""
    for delimiter in DELIMITERS:
        if any(is_header(_names(record)) for record in _records(text, delimiter)):
            return _records(text, delimiter)
    return iter(())


def _text(data: bytes, encoding: str) -> str:
    try:
        return decode(data, encoding)
    except LookupError:
        raise UnreadableFile(
            phrase("The encoding {encoding} is unknown.", encoding=encoding)
        ) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise OtherEncoding(
            phrase(
                "Line {line} is not {encoding}. Save the file as CSV UTF-8, "
                "or choose its encoding.",
                line=line,
                encoding=encoding,
            )
        ) from None


def _records(text: str, delimiter: str) -> Iterator[Record]:
    lines = io.StringIO(text, newline="").readlines()
    # Only a quote that is never closed takes in the added line.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            if record and any(cells := [cell.strip() for cell in record]):
                yield Record(line, cells, runs_on=reader.line_num > len(lines))
            line = reader.line_num + 1
    except csv.Error as error:
        cause = phrase("Line {line} cannot be read as CSV: {error}.", line=line, error=error)
        raise UnreadableFile(cause) from None
