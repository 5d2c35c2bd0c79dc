"""One export: which surveys and columns it has, and the files that it becomes."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain

from django.utils.translation import gettext as _

from inbox.access import audit
from inbox.phrases import counted, joined, phrase
from inbox.text import writing
from inbox.text.writing import Cell, Row
from survey.models import Assignment, Form, Group, Task
from survey.reporting.export import consents, facts, questions, records
from survey.reporting.export.records import Record

FORMATS = ("csv", "xlsx")
CODEBOOK_HEADINGS = ("column", "version", "type", "meaning", "code", "label", "weight")


class Unexportable(Exception):
    """The argument says why."""


class ConsentNeeded(Unexportable):
    """Someone in the export has refused or withdrawn a consent, and no basis was named."""

    def __init__(self, wishes: consents.Wishes) -> None:
        sentences = []
        visible = sorted(wishes.withheld.intersection(wishes.titles))
        if visible:
            words = _("Some of these patients have refused or withdrawn a consent: {codes}.")
            sentences.append(words.format(codes=", ".join(visible)))
        if len(visible) < len(wishes.withheld):
            words = _(
                "Some of these patients have refused or withdrawn a consent that is not listed "
                "here. If the export may rest on it, ask someone who sees all departments."
            )
            sentences.append(words)
        super().__init__(" ".join(sentences))
        self.titles = wishes.titles


class Table:
    def __init__(
        self,
        form: Form,
        with_identifiers: bool = False,
        since: date | None = None,
        until: date | None = None,
        groups: Sequence[Group] = (),
    ) -> None:
        """Without `groups`, the table holds the surveys of every department."""
        if since and until and since > until:
            raise Unexportable(_("The last day is before the first."))
        self.form, self._with_identifiers, self._groups = form, with_identifiers, groups
        surveys = Assignment.objects.filter(form=form).exclude(task__status=Task.Status.WITHDRAWN)
        self._limits: list[str] = []  # for the audit log
        if groups:
            surveys = surveys.filter(group__in=groups)
            self._limits.append(phrase("of {departments}", departments=", ".join(map(str, groups))))
        if since:
            surveys = surveys.filter(registered_at__date__gte=since)
            self._limits.append(phrase("since {day}", day=since))
        if until:
            surveys = surveys.filter(registered_at__date__lte=until)
            self._limits.append(phrase("until {day}", day=until))
        # Surveys that are registered from now on are left out, so that the audit log's count holds.
        self._surveys = surveys.filter(pk__lte=surveys.values_list("pk", flat=True).last() or 0)

        self._facts = [*(facts.IDENTIFYING if with_identifiers else []), *facts.USUAL]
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

    def export(
        self,
        ending: str,
        actor: audit.Actor,
        reason: str,
        resting_on: Sequence[str] = (),
        no_consent_applies: bool = False,
    ) -> tuple[int, Iterator[bytes]]:
        """Record the export in the audit log, and return the number of rows and the file's parts.

        `resting_on` has the codes of the consents that each exported patient must have given.
        """
        if no_consent_applies:
            allowed, basis = None, str(phrase("no consent applies"))
        else:
            allowed, basis = self._apply_consents(resting_on)
        count = self._surveys.count() if allowed is None else len(allowed)
        if ending == "xlsx" and not writing.fits_xlsx(count, len(self.headings)):
            raise Unexportable(_("That is more than a workbook holds. Choose fewer days, or CSV."))
        action = phrase("export responses")
        if self._with_identifiers:
            action = phrase("export identifiers")
        summary = counted(
            "{count} survey of form {form}", "{count} surveys of form {form}", count, form=self.form
        )
        audit.record(actor, action, joined(", ", [summary, *self._limits, basis]), reason)

        batches = (
            [self._row(each) for each in batch if allowed is None or each.survey.pk in allowed]
            for batch in records.read_in_batches(self._surveys)
        )
        if ending == "csv":
            return count, writing.as_csv(self.headings, batches)
        codebook = {"codebook": [CODEBOOK_HEADINGS, *self._codebook()]}
        return count, writing.as_xlsx("responses", self.headings, batches, codebook)

    def codebook_as_csv(self) -> Iterator[bytes]:
        return writing.as_csv(CODEBOOK_HEADINGS, [self._codebook()])

    def _apply_consents(self, resting_on: Sequence[str]) -> tuple[set[int] | None, str]:
        """Return the ids of the surveys to export, or None for all, and the audit log's basis."""
        wishes = consents.Wishes(self._surveys, self._groups)
        if not resting_on:
            if wishes.withheld:
                raise ConsentNeeded(wishes)
            return None, ""
        codes = [_match_consent(code, wishes) for code in resting_on]
        basis = phrase("resting on the consent {codes}", codes=", ".join(codes))
        return wishes.surveys_resting_on(codes), basis

    def _row(self, record: Record) -> Row:
        row: list[Cell] = [fact.read(record) for fact in self._facts]
        row += [None] * (len(self.headings) - len(row))
        if record.content and record.version:
            if record.version not in self._readers:
                raise Unexportable("The form got new questions meanwhile. Please export again.")
            for place, read in self._readers[record.version]:
                row[place] = read(record.content)
        return row

    def _codebook(self) -> Iterator[Row]:
        """Yield a row for each code of each column, in each version."""
        for name, fact in zip(self._fact_names, self._facts, strict=True):
            for value, label in (fact.codes or {"": ""}).items():
                yield name, None, fact.kind, fact.meaning, value, label, None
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


def _match_consent(code: str, wishes: consents.Wishes) -> str:
    alike = [each for each in wishes.titles if each.casefold() == code.strip().casefold()]
    if code in alike:
        return code
    if len(alike) == 1:
        return alike[0]
    words = _("No patient here was asked for the consent {code}. They were asked for: {codes}.")
    raise Unexportable(words.format(code=code, codes=", ".join(sorted(wishes.titles)) or _("none")))
