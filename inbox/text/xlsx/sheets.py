"""One sheet's rows, with each cell as the text that it stands for."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_ISO8601

from inbox.phrases import phrase
from inbox.text.cells import COVERED, Faulty, Record
from inbox.text.xlsx import limits
from inbox.text.xlsx.limits import Tally
from inbox.text.xlsx.package import Attributes, Package, is_true
from inbox.text.xlsx.strings import Runs, plain
from inbox.text.xlsx.styles import Style, moment_of

NO_RESULT = Faulty.because(phrase("is a formula with no saved result. Paste it as a value"))
ERROR = Faulty.because(phrase("holds a spreadsheet's error, such as #N/A"))
NO_STYLE = Style()
LONGEST_MERGED_TEXT = 255  # a longer text stays in its own row, or a merge would multiply it
TOO_LONG_TO_REPEAT = Faulty.because(phrase("is merged with a long text above it. Unmerge them"))


@dataclass
class Book:
    """What the sheets of a workbook share."""

    epoch: datetime
    strings: list[str] = field(default_factory=list)
    styles: dict[str, Style] = field(default_factory=dict)  # by the number that a cell gives
    rows: Tally = field(default_factory=lambda: Tally(limits.ROWS))
    span: Tally = field(default_factory=lambda: Tally(limits.SPAN))
    merged: Tally = field(default_factory=lambda: Tally(limits.MERGED_CELLS))
    shared_text: Tally = field(default_factory=lambda: Tally(limits.SHARED_TEXT))


def records_in(package: Package, part: str, book: Book) -> list[Record]:
    sheet = _Sheet(book)
    package.parse(part, sheet.on_start, sheet.on_end)
    return sheet.records


class _Sheet:
    def __init__(self, book: Book) -> None:
        self.records: list[Record] = []
        self._book = book
        self._runs = Runs()
        self._row: Attributes = {}
        self._cells: list[str] = []
        self._line = self._column = 0
        self._is_struck = False
        self._cell: Attributes = {}
        self._value = ""
        self._is_formula = False
        self.on_start = self._runs.on_start | {
            "row": self._begin_row,
            "c": self._begin_cell,
            "f": self._note_formula,
            "mergeCell": self._merge,  # these follow the rows
        }
        self.on_end = self._runs.on_end | {
            "row": self._end_row,
            "c": self._end_cell,
            "v": self._note_value,
        }

    def _begin_row(self, attributes: Attributes) -> None:
        self._row, self._cells, self._column, self._is_struck = attributes, [], 0, False
        self._line = int(attributes.get("r") or self._line + 1)

    def _end_row(self, text: str) -> None:
        if not self._cells:
            return
        if self.records and self._line <= self.records[-1].line:
            raise ValueError("rows stand in their order")
        limits.COLUMNS.check(len(self._cells))
        self._book.rows.add(1)
        self._book.span.add(len(self._cells))
        is_hidden = is_true(self._row.get("hidden")) or float(self._row.get("ht") or 1) == 0
        self.records.append(
            Record(self._line, self._cells, is_hidden=is_hidden, is_struck=self._is_struck)
        )

    def _begin_cell(self, attributes: Attributes) -> None:
        self._cell, self._value, self._is_formula = attributes, "", False
        if address := attributes.get("r"):
            self._column = column_index_from_string(address.rstrip("0123456789"))
        else:
            self._column += 1

    def _note_formula(self, attributes: Attributes) -> None:
        self._is_formula = True

    def _note_value(self, text: str) -> None:
        self._value = text

    def _end_cell(self, text: str) -> None:
        style = self._book.styles.get(self._cell.get("s", "0"), NO_STYLE)
        if cell := self._text_of_cell(style):
            _put(self._cells, self._column - 1, cell)
            self._is_struck = self._is_struck or style.is_struck

    def _text_of_cell(self, style: Style) -> str:
        kind, value = self._cell.get("t", "n"), self._value
        if kind == "inlineStr":
            return self._runs.take()
        # A program that calculates nothing saves no result, or 0.
        if self._is_formula and kind == "n" and not float(value or 0):
            return NO_RESULT
        if kind == "e":
            return ERROR
        if not value:
            return ""
        if kind == "s":
            text = self._book.strings[int(value)]
            self._book.shared_text.add(len(text))
        elif kind == "n":
            text = style.text_of(float(value), self._book.epoch)
        elif kind == "b":
            text = "TRUE" if is_true(value) else "FALSE"
        elif kind == "d" and (moment := from_ISO8601(value)) is not None:
            text = moment_of(moment)
        else:
            text = plain(value)
        return text

    def _merge(self, attributes: Attributes) -> None:
        """Give the range's value to each filled row that it spans, in the range's first column."""
        left, top, right, bottom = range_boundaries(attributes["ref"])
        if not (left and top and right and bottom) or left > right:
            raise ValueError("a merged range has four sides")
        first = bisect_left(self.records, top, key=attrgetter("line"))
        end = bisect_right(self.records, bottom, key=attrgetter("line"))
        if first >= end:
            return
        self._book.merged.add((end - first) * (right - left + 1))
        is_filled = self.records[first].line == top
        value = self.records[first].cell(left - 1) if is_filled else ""
        repeated = value if len(value) <= LONGEST_MERGED_TEXT else TOO_LONG_TO_REPEAT
        for place in range(first, end):
            record = self.records[place]
            _put(record.cells, left - 1, value if place == first else repeated)
            record.cells[left:right] = [COVERED if value else ""] * (right - left)
            if value and place > first:
                inherited = record.inherited or set()
                inherited.add(left - 1)
                self.records[place] = record._replace(inherited=inherited)


def _put(cells: list[str], place: int, cell: str) -> None:
    if place == len(cells):
        cells.append(cell)
    else:
        cells.extend([""] * (place + 1 - len(cells)))
        cells[place] = cell
