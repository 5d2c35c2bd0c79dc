"""How much a workbook may hold. A few kilobytes of xlsx can declare millions of anything."""

from dataclasses import dataclass

from inbox.phrases import joined, phrase
from inbox.text.cells import UnreadableFile


@dataclass(frozen=True)
class Limit:
    most: int
    what: str  # a phrase that follows the number

    def check(self, count: int) -> None:
        if count > self.most:
            how = phrase("The workbook has over {most:,} {what}.", most=self.most, what=self.what)
            remedy = phrase("Copy the list into a new one, or save it as CSV.")
            raise UnreadableFile(joined(" ", [how, remedy]))


class Tally:
    """A running count that may not pass its limit."""

    def __init__(self, limit: Limit) -> None:
        self._limit, self._count = limit, 0

    def add(self, count: int) -> None:
        self._count += count
        self._limit.check(self._count)


# Each is counted before any sheet or shared string is parsed. The parser counts again those that
# guard its memory, since XML can be written to mislead a search of its bytes.
PARTS = Limit(2_000, phrase("parts"))
UNPACKED_MIB = Limit(32, phrase("MiB of content when it is unpacked"))
ELEMENTS = Limit(2_000_000, phrase("XML elements"))
CELLS = Limit(750_000, phrase("cells, counting empty cells that have a format"))
STRINGS = Limit(400_000, phrase("shared strings"))
STYLES = Limit(100_000, phrase("styles"))
MERGES = Limit(100_000, phrase("merged ranges"))
LINKS = Limit(100_000, phrase("links"))
SHEETS = Limit(250, phrase("sheets"))
ROWS = Limit(100_001, phrase("filled rows"))  # one is for the headings
SPAN = Limit(3_000_000, phrase("cells in its filled rows, counting the gaps"))
MERGED_CELLS = Limit(500_000, phrase("merged cells"))
COLUMNS = Limit(16_384, phrase("columns"))
SHARED_TEXT = Limit(50_000_000, phrase("bytes of text, counting each repeat"))
DEPTH = Limit(100, phrase("levels of nested XML"))
NAMES = Limit(2_000, phrase("different XML names"))
TAG_BYTES = Limit(500_000, phrase("bytes in one XML element"))
FORMAT_LENGTH = Limit(255, phrase("characters in one number format"))
