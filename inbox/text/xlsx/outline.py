"""The size of a workbook's sheets, from a search of their bytes, so that a refusal comes early.

Parsing takes many times as long. It counts again, since XML has spellings that a search misses.
"""

import re
from dataclasses import dataclass
from itertools import islice

from openpyxl.utils.cell import column_index_from_string, range_boundaries

from inbox.text.xlsx import limits

VALUE = re.compile(rb"<(?:\w++:)?[vt](?:\s[^<>]*+)?(?<!/)>[^<]")
LAST_VALUES_COLUMN = re.compile(rb'.* r="([A-Z]{1,3})\d++"[^<>]*+(?<!/)>', re.DOTALL)
MERGE = re.compile(rb'mergeCell ref="([A-Z]++\d++:[A-Z]++\d++)"')


@dataclass
class Outline:
    filled_rows: int = 0
    span: int = 0
    merged_cells: int = 0

    def add_sheet(self, xml: bytes, most_rows: int) -> None:
        """It stops counting rows once there are more than `most_rows`."""
        end = 0
        while self.filled_rows <= most_rows and (value := VALUE.search(xml, end)):
            end = xml.find(b"row>", value.end())
            if end < 0:
                break
            self.filled_rows += 1
            if column := LAST_VALUES_COLUMN.match(xml, value.end(), end):
                self.span += column_index_from_string(column[1].decode())
        for merge in islice(MERGE.finditer(xml), limits.MERGES.most):
            left, top, right, bottom = (side or 0 for side in range_boundaries(merge[1].decode()))
            self.merged_cells += (right - left + 1) * (bottom - top + 1)

    def check(self) -> None:
        limits.ROWS.check(self.filled_rows)
        limits.SPAN.check(self.span)
        limits.MERGED_CELLS.check(self.merged_cells)
