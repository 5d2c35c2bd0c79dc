"""The cells of a table. Each is text, and its class tells what a spreadsheet held it as."""

import re
from typing import NamedTuple, Self

from inbox.phrases import phrase

# The ways in which people and programs keep a spreadsheet from taking 00012 for a number.
GUARDED = re.compile(r"""="(.*)"|'(.*?)'?""", re.DOTALL)
# Negative numbers, alone or in a list, and bare signs, as in a dipstick's "++".
NO_FORMULA = re.compile(r"-[0-9.]+(\|-?[0-9.]+)*|[+-]+")
FORMULA_STARTS = frozenset("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")


class UnreadableFile(Exception):
    """A file cannot be read. Each argument is a phrase that gives one cause."""


def too_many_rows(most: int) -> UnreadableFile:
    return UnreadableFile(phrase("The file has over {most} rows. Split it.", most=f"{most:,}"))


class Number(str):
    """A cell that was held as a number, and so has lost any leading zeros."""

    __slots__ = ()


class Moment(str):
    """A date, a time or both, as in ISO 8601."""

    __slots__ = ()


class Faulty(str):
    """A cell whose value is lost. `fault` is a phrase that follows the column's name."""

    fault: str

    @classmethod
    def because(cls, fault: str, text: str = "#") -> Self:
        cell = cls(text)
        cell.fault = fault
        return cell


# A covered cell is blank, so that it matters only in a column that is read.
COVERED = Faulty.because(phrase("is merged with the cell to its left. Unmerge them"), text="")


class Record(NamedTuple):
    """A row that holds anything."""

    line: int  # on which it starts
    cells: list[str]
    runs_on: bool = False  # it opens a quote that is never closed, and so holds all that follows
    is_hidden: bool = False  # by hand, or by a filter
    is_struck: bool = False  # a cell's font has a line through it
    inherited: set[int] | None = None  # the places that a merged cell fills from a row above
    number: int = 0  # in CSV, where a cell with line breaks makes it less than the line

    @property
    def row(self) -> int:
        """The number that a spreadsheet shows beside it."""
        return self.number or self.line

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""


def trimmed(cell: str) -> str:
    """The cell without spaces around it, or the NUL and Ctrl-Z with which old exports end."""
    return cell.strip().rstrip("\0\x1a").rstrip()


def unguarded(cell: str) -> str:
    guarded = GUARDED.fullmatch(cell)
    return (guarded[1] or guarded[2] or "").strip() if guarded else cell


def defused(cell: str) -> str:
    """The cell for a CSV file, with a quote in front if a spreadsheet would run it."""
    is_formula = cell[:1] in FORMULA_STARTS and not NO_FORMULA.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def undefused(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and defused(cell[1:]) == cell else cell
