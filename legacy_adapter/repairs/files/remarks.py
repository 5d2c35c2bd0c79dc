"""Sentences about some rows of a file. Each is followed by the numbers of its rows."""

from collections.abc import Iterable, Sequence

from inbox import phrases
from legacy_adapter.repairs.files.dispatches import Entry
from legacy_adapter.repairs.files.listing import name_first_few


def counted(one: str, many: str, entries: Sequence[Entry], /, **values: object) -> str:
    """Count the entries and name their rows. The result is blank if there are none.

    The catalogue finds these messages because the function has the name of `phrases.counted`.
    """
    sentence = phrases.counted(one, many, len(entries), **values)
    return name_rows(sentence, (entry.line for entry in entries))


def name_rows(sentence: str, lines: Iterable[int]) -> str:
    """Follow the sentence with the numbers of its rows. The result is blank if there are none."""
    ordered = sorted(lines)
    if not ordered:
        return ""
    named = name_first_few(ordered)
    rows = phrases.counted("Row {lines}.", "Rows {lines}.", len(ordered), lines=named)
    return phrases.joined(" ", [sentence, rows])
