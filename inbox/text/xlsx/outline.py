"""The size of a workbook's sheets, from a search of their bytes, so that a refusal comes early."""

import re
from collections.abc import Iterator
from itertools import islice

from openpyxl.utils.cell import column_index_from_string

from inbox.text.cells import too_many_rows
from inbox.text.xlsx import limits

SPARE_ROWS_IN_A_SHEET = 1_000  # for titles and repeated headings
SPARE_ROWS_IN_ALL = 5_000  # for those, and for other sheets

# A value or a text fills its row. So does a formula, unless its result is an empty text.
FILLED = re.compile(rb'<(?:[vt](?:\s[^<>]*+)?(?<!/)>[^<]|c\b[^<>]*+(?<!"str")><f\b)')
LAST_VALUES_COLUMN = re.compile(rb""".* r=["']([A-Z]{1,3})\d[^<>]{0,200}+(?<!/)>""", re.DOTALL)
MERGE = re.compile(rb"""<mergeCell ref=["']([A-Z]++)(\d++):([A-Z]++)(\d++)""")
USE_OF_A_STRING = re.compile(rb""" t=["']s["'][^<>]{0,200}+>\s*+<v>(\d++)""")


class Outline:
    """Counts a workbook's sheets, and raises UnreadableFile as soon as they pass a limit."""

    def __init__(self, most_rows: int, shared_strings: bytes) -> None:
        self._most_rows = most_rows
        self._rows = 0
        self._span = limits.Tally(limits.SPAN)
        self._merged = limits.Tally(limits.MERGED_CELLS)
        self._text = limits.Tally(limits.SHARED_TEXT)
        self._string_sizes = [len(string) for string in shared_strings.split(b"<si")[1:]]

    def add_sheet(self, xml: bytes) -> None:
        self._add_merges(xml)
        self._add_rows(xml)
        self._add_text(xml)

    def _add_merges(self, xml: bytes) -> None:
        for left, top, right, bottom in MERGE.findall(xml):
            self._merged.add((_column(right) - _column(left) + 1) * (int(bottom) - int(top) + 1))

    def _add_rows(self, xml: bytes) -> None:
        most = self._most_rows + SPARE_ROWS_IN_A_SHEET
        widths = list(islice(_widths_of_filled_rows(xml), most + 1))
        self._rows += len(widths)
        if len(widths) > most or self._rows > self._most_rows + SPARE_ROWS_IN_ALL:
            raise too_many_rows(self._most_rows)
        limits.ROWS.check(self._rows)
        limits.COLUMNS.check(max(widths, default=0))
        self._span.add(sum(widths))

    def _add_text(self, xml: bytes) -> None:
        sizes = self._string_sizes
        # Strings that are all short cannot pass the limit, however many cells use them.
        if max(sizes, default=0) * limits.CELLS.most > limits.SHARED_TEXT.most:
            self._text.add(sum(sizes[use] for use in map(int, USE_OF_A_STRING.findall(xml))))


def _column(letters: bytes) -> int:
    return column_index_from_string(letters.decode())


def _widths_of_filled_rows(xml: bytes) -> Iterator[int]:
    end = 0
    while filled := FILLED.search(xml, end):
        start, end = end, xml.find(b"</row", filled.end())
        if end < 0:
            return
        start = max(start, xml.rfind(b"<row", start, filled.start()))
        if column := LAST_VALUES_COLUMN.match(xml, start, end):
            yield _column(column[1])
        else:  # cells need no address
            yield xml.count(b"<c", start, end)
