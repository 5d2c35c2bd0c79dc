"""The cells of a table. Each is text, and its class tells what a spreadsheet held it as."""

import re
from typing import NamedTuple, Self

# The ways in which people and programs keep a spreadsheet from taking 00012 for a number.
GUARDED = re.compile(r"""="(.*)"|'(.*?)'?""", re.DOTALL)
# Negative numbers, alone or in a list, and bare signs, as in a dipstick's "++".
NO_FORMULA = re.compile(r"-[0-9.]+(\|-?[0-9.]+)*|[+-]+")
FORMULA_STARTS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")


class UnreadableFile(Exception):
    """Each argument is a phrase that gives one cause."""


class Number(str):
    """Any zeros that were typed in front of it are gone."""


class Moment(str):
    """A date, a time or both, as in ISO 8601."""


class Faulty(str):
    """Its value is lost. `fault` is a phrase that follows the column's name."""

    fault: str

    @classmethod
    def because(cls, fault: str) -> Self:
        cell = cls("#")
        cell.fault = fault
        return cell


class Record(NamedTuple):
    """A row that holds anything."""

    line: int  # on which it starts
    cells: list[str]
    runs_on: bool = False  # it opens a quote that is never closed, and so holds all that follows


def unguarded(cell: str) -> str:
    guarded = GUARDED.fullmatch(cell)
    return (guarded[1] or guarded[2] or "").strip() if guarded else cell


def defused(cell: str | int) -> str:
    """For a CSV file, so that no spreadsheet runs it."""
    text = str(cell)
    return (
        f"'{text}" if text.startswith(FORMULA_STARTS) and not NO_FORMULA.fullmatch(text) else text
    )
