"""A file of the hospital's, as rows of values under our fields' names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from inbox.phrases import counted, joined, phrase
from inbox.text import tables
from inbox.text.cells import Number, Record, UnreadableFile, unguarded
from legacy_adapter import profile
from legacy_adapter.intake.message import as_choice, bad_field
from legacy_adapter.profile import their_name
from legacy_adapter.profile.fields import UnusableValue
from legacy_adapter.repairs.files.columns import Spelling, korean_synonyms, list_spellings
from legacy_adapter.vocabulary import IGNORE, REQUIRED, kind_has_field

MOST_ERRORS_SHOWN = 100
MOST_NAMED = 10
# A row that lacks one of these would be a SEND, with a notice, at once.
DECIDING = ("sendDtm", "eventDtm", "sendYn", "msgType")


class UnreadColumn(NamedTuple):
    name: str  # as `column_name` gives it
    label: str
    cells: list[str]  # without the blank cells


class RowError(NamedTuple):
    line: int
    cause: str  # never quotes a cell

    @classmethod
    def in_column(cls, line: int, heading: str, fault: str) -> Self:
        return cls(line, bad_field(heading, fault).detail)

    def __str__(self) -> str:
        return phrase("Row {line}: {cause}", line=self.line, cause=self.cause)


@dataclass(frozen=True)
class Row:
    record: Record
    values: dict[str, str]
    written: dict[str, str]  # the cells that were read, by their headings
    numeric: set[str]  # the fields that a spreadsheet held as numbers
    padded: set[str]  # the fields whose leading zeros the profile put back

    @property
    def line(self) -> int:
        return self.record.line


class Listing:
    """A file's rows. A fault of one row goes into `errors`, and any other raises UnreadableFile."""

    def __init__(
        self,
        data: bytes,
        encoding: str,
        fields: Sequence[str],
        needed: Sequence[str],
        most: int,
        or_needed: Sequence[str] = (),
    ) -> None:
        """The header must have all the `needed` fields, or else all of `or_needed`."""
        known = list_spellings(fields)

        def is_header(names: list[str]) -> bool:
            present = {each.field for each in known if set(names).issuperset(each.names)}
            return present >= set(needed) or bool(or_needed and present >= set(or_needed))

        self.table = tables.read(
            data, encoding, is_header, name_headings(needed), most, korean_synonyms(known)
        )
        self._places = {name: place for place, name in enumerate(self.table.names)}
        self._columns = self._find_columns(known)
        self._headings = {
            name: self.table.header.cells[self._places[name]]
            for column in self._columns.values()
            for name in column.names
            if name in self._places
        }
        self._width = max(place + 1 for place, name in enumerate(self.table.names) if name)
        self.rows: list[Row] = []
        self.errors: list[RowError] = []
        self.ignored: list[int] = []  # the lines whose msgType the profile ignores
        for record in self.table.rows:
            self._read(record)

    def has(self, field: str) -> bool:
        return field in self._columns

    def heading_of(self, field: str) -> str:
        headings = (self.table.header.cells[place] for place in self.places_of(field))
        return "+".join(headings) or their_name(field)

    def places_of(self, field: str) -> list[int]:
        names = self._columns[field].names if self.has(field) else ()
        return [self._places[name] for name in names if name in self._places]

    def lacking_in(self, record: Record) -> list[str]:
        """List the deciding fields whose columns lie beyond the end of a CSV row."""
        if not self.table.is_csv or len(record.cells) >= self._width:
            return []
        beyond = set(range(len(record.cells), self._width))
        return [field for field in DECIDING if beyond.intersection(self.places_of(field))]

    @cached_property
    def unread_columns(self) -> list[UnreadColumn]:
        read = {self._places[name] for name in self._headings}
        filled = defaultdict(list)
        for record in self.table.rows:
            for place, cell in enumerate(record.cells):
                if cell and place not in read:
                    filled[place].append(cell)
        return [
            UnreadColumn(self.table.names[place], _label(heading, place), filled[place])
            for place, heading in enumerate(self.table.header.cells)
            if place not in read and (heading or place in filled)
        ]

    def describe_unread_parts(self) -> list[str]:
        remarks: list[str] = []
        if columns := name_first_few(each.label for each in self.unread_columns):
            remarks.append(phrase("These columns are not read: {names}.", names=columns))
        if sheets := name_first_few(self.table.other_sheets):
            remarks.append(phrase("These sheets are not read: {names}.", names=sheets))
        return remarks

    def describe_errors(self) -> list[str]:
        shown = [str(error) for error in sorted(self.errors)[:MOST_ERRORS_SHOWN]]
        if rest := len(self.errors) - len(shown):
            shown.append(
                counted("There is {count:,} more error.", "There are {count:,} more errors.", rest)
            )
        return shown

    def _find_columns(self, known: list[Spelling]) -> dict[str, Spelling]:
        line, names = self.table.header.line, self.table.names
        columns: dict[str, Spelling] = {}
        for spelling in sorted(known, key=lambda each: len(each.names)):
            counts = [names.count(name) for name in spelling.names]
            # A date may come without its time, but an identifier needs all of its parts.
            is_there = all(counts) if spelling.field in REQUIRED else any(counts)
            if not is_there:
                continue
            if max(counts) > 1 or (len(spelling.names) == 1 and spelling.field in columns):
                name = their_name(spelling.field)
                raise UnreadableFile(
                    phrase("Line {line}: two columns give {name}.", line=line, name=name)
                )
            columns.setdefault(spelling.field, spelling)
        return columns

    def _read(self, record: Record) -> None:
        if fault := self._find_fault(record):
            self.errors.append(RowError(record.line, fault))
            return
        written = {name: record.cell(self._places[name]) for name in self._headings}
        by_heading = {self._headings[name]: cell for name, cell in written.items()}
        row = Row(record, values={}, written=by_heading, numeric=set(), padded=set())
        faults = {}
        for field, column in self._columns.items():
            cells = [written.get(name, "") for name in column.names]
            try:
                value = str(column.read(cells))
            except UnusableValue as unusable:
                heading = self.heading_of(field)
                faults[field] = RowError.in_column(record.line, heading, str(unusable))
                continue
            row.values[field] = value
            typed = unguarded(cells[0])
            if value != typed and value == profile.current().padded(field, typed):
                row.padded.add(field)
            elif isinstance(cells[0], Number):
                row.numeric.add(field)
        kind = as_choice(row.values.get("msgType", ""))
        if kind in ("CANCEL", "SUBMIT"):
            faults.pop("sendYn", None)  # only a SEND needs it
        faults = {field: fault for field, fault in faults.items() if kind_has_field(kind, field)}
        if kind == IGNORE:
            self.ignored.append(record.line)
        elif faults:
            self.errors += faults.values()
        else:
            self.rows.append(row)

    def _find_fault(self, record: Record) -> str:
        if record.runs_on:
            return phrase("a quote is opened and never closed.")
        if any(record.cells[len(self.table.header.cells) :]):
            return phrase(
                "it has more cells than headings. Head each column, and quote a separator in text."
            )
        if self._is_cut_short(record):
            return phrase(
                "it has fewer cells than headings, so the file may be cut short. "
                "Export the file again, or complete the row."
            )
        return ""

    def _is_cut_short(self, record: Record) -> bool:
        table = self.table
        if not table.is_csv or record is not table.rows[-1]:
            return False
        is_short = len(record.cells) < self._width
        return bool(self.lacking_in(record)) or (is_short and table.ends_within_a_line)


def _label(heading: str, place: int) -> str:
    unheaded = phrase("column {place}, which has no heading", place=place + 1)
    return " ".join(heading.split())[:40] or unheaded


def name_headings(fields: Sequence[str]) -> str:
    names = ", ".join(map(their_name, fields))
    return counted("the heading {names}", "the headings {names}", len(fields), names=names)


def name_first_few(names: Iterable[object]) -> str:
    every = list(map(str, names))
    first = joined(", ", every[:MOST_NAMED])
    if len(every) > MOST_NAMED:
        return phrase("{names} and {count:,} more", names=first, count=len(every) - MOST_NAMED)
    return first
