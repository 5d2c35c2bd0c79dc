"""A workbook's text, which is kept in one shared table or in the cells themselves."""

from collections.abc import Callable

from openpyxl.utils.escape import unescape

from inbox.text.cells import trimmed
from inbox.text.xlsx.package import Attributes, Package


class Runs:
    """Collects one string, which has a run for each change of font."""

    def __init__(self) -> None:
        self._runs: list[str] = []
        self._before_reading_aid = 0
        self.on_start: dict[str, Callable[[Attributes], None]] = {"rPh": self._begin_reading_aid}
        self.on_end: dict[str, Callable[[str], None]] = {
            "t": self._runs.append,
            "rPh": self._drop_reading_aid,
        }

    def take(self) -> str:
        text = plain("".join(self._runs))
        self._runs.clear()
        return text

    def _begin_reading_aid(self, attributes: Attributes) -> None:
        """Excel may keep the pronunciation of East Asian text beside the text."""
        self._before_reading_aid = len(self._runs)

    def _drop_reading_aid(self, text: str) -> None:
        del self._runs[self._before_reading_aid :]


def shared_in(package: Package, part: str) -> list[str]:
    strings: list[str] = []
    runs = Runs()
    package.parse(part, runs.on_start, runs.on_end | {"si": lambda _: strings.append(runs.take())})
    return strings


def plain(text: str) -> str:
    """The text trimmed, and without xlsx's own escapes, such as _x000D_ for a carriage return."""
    if "_x" in text:  # an emoji is escaped as two halves
        text = unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return trimmed(text)
