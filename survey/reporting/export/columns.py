"""The columns that one form's surveys have in an export: the facts, and then the questions."""

from collections.abc import Iterator, Sequence
from itertools import chain

from inbox.text.writing import Cell, Row
from survey.models import Form
from survey.reporting.export import questions
from survey.reporting.export.facts import Fact
from survey.reporting.export.records import Record


class Unexportable(Exception):
    """The argument says why."""


class FormColumns:
    def __init__(self, form: Form, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._versions = {
            each.version: list(questions.columns_of(each.questions))
            for each in form.versions.filter(is_waiting=False).order_by("-version")
        }
        # A question's column is named by its linkId, so a column of the same name gives way.
        self._link_ids = {column.link_id for column in chain(*self._versions.values())}
        self._fact_names = [self._avoid_clash(fact.name) for fact in self._facts]
        names = map(self._name_of, chain(*self._versions.values()))
        self.headings = [*self._fact_names, *dict.fromkeys(names)]
        self._readers = {
            version: [(self.headings.index(self._name_of(each)), each.read) for each in columns]
            for version, columns in self._versions.items()
        }

    def row(self, record: Record) -> Row:
        row: list[Cell] = [fact.read(record) for fact in self._facts]
        row += [None] * (len(self.headings) - len(row))
        if (content := record.content) and record.version:
            if record.version not in self._readers:
                raise Unexportable("The form got new questions meanwhile. Please export again.")
            for place, read in self._readers[record.version]:
                row[place] = read(content)
        return row

    def codebook(self) -> Iterator[Row]:
        """Yield a row for each code of each column, in each version."""
        for name, fact in zip(self._fact_names, self._facts, strict=True):
            yield from fact.codebook(name)
        for version, columns in self._versions.items():
            for column in columns:
                about = (self._name_of(column), version, column.kind, column.meaning)
                for code, option in column.codes():
                    yield *about, code, option.words, option.weight
                if not column.options:
                    yield *about, None, None, None

    def _name_of(self, column: questions.Column) -> str:
        if column.suffix:
            return self._avoid_clash(column.link_id + column.suffix)
        return column.link_id

    def _avoid_clash(self, name: str) -> str:
        while name in self._link_ids:
            name += "_"
        return name
