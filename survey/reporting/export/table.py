"""One export: which surveys and columns it has, and the files that it becomes."""

from collections.abc import Iterator, Sequence
from datetime import date

from django.utils.translation import gettext as _

from inbox.access import audit
from inbox.phrases import joined, phrase
from inbox.text import writing
from survey.models import Assignment, Form, Group, Plan, Task
from survey.reporting.export import consents, layouts
from survey.reporting.export.columns import Unexportable

FORMATS = ("csv", "xlsx")
CODEBOOK_HEADINGS = ("column", "version", "type", "meaning", "code", "label", "weight")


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
        source: Form | Plan,
        with_identifiers: bool = False,
        since: date | None = None,
        until: date | None = None,
        groups: Sequence[Group] = (),
    ) -> None:
        """Without `groups`, the table holds the surveys of every department."""
        if since and until and since > until:
            raise Unexportable(_("The last day is before the first."))
        self.code, self._with_identifiers, self._groups = source.code, with_identifiers, groups
        surveys = Assignment.objects.exclude(task__status=Task.Status.WITHDRAWN)
        if isinstance(source, Plan):  # its days are those of the enrolments, so no row is cut short
            surveys, registered = surveys.filter(enrolment__plan=source), "enrolment__enrolled_at"
        else:
            surveys, registered = surveys.filter(form=source), "registered_at"
        self._limits: list[str] = []  # for the audit log
        if groups:
            surveys = surveys.filter(group__in=groups)
            self._limits.append(phrase("of {departments}", departments=", ".join(map(str, groups))))
        if since:
            surveys = surveys.filter(**{f"{registered}__date__gte": since})
            self._limits.append(phrase("since {day}", day=since))
        if until:
            surveys = surveys.filter(**{f"{registered}__date__lte": until})
            self._limits.append(phrase("until {day}", day=until))
        # Surveys that are registered from now on are left out, so that the audit log's count holds.
        self._surveys = surveys.filter(pk__lte=surveys.values_list("pk", flat=True).last() or 0)

        self._layout: layouts.Layout
        if isinstance(source, Plan):
            self._layout = layouts.RowPerPatient(source, self._surveys, with_identifiers)
        else:
            self._layout = layouts.RowPerSurvey(source, self._surveys, with_identifiers)
        self.headings = self._layout.headings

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

        def is_allowed(survey_id: int) -> bool:
            return allowed is None or survey_id in allowed

        count = self._layout.count_rows(is_allowed)
        if ending == "xlsx" and not writing.fits_xlsx(count, len(self.headings)):
            raise Unexportable(_("That is more than a workbook holds. Choose fewer days, or CSV."))
        action = phrase("export responses")
        if self._with_identifiers:
            action = phrase("export identifiers")
        summary = self._layout.describe(count)
        audit.record(actor, action, joined(", ", [summary, *self._limits, basis]), reason)

        batches = self._layout.batches(is_allowed)
        if ending == "csv":
            return count, writing.as_csv(self.headings, batches)
        codebook = {"codebook": [CODEBOOK_HEADINGS, *self._layout.codebook()]}
        return count, writing.as_xlsx("responses", self.headings, batches, codebook)

    def codebook_as_csv(self) -> Iterator[bytes]:
        return writing.as_csv(CODEBOOK_HEADINGS, [self._layout.codebook()])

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


def _match_consent(code: str, wishes: consents.Wishes) -> str:
    alike = [each for each in wishes.titles if each.casefold() == code.strip().casefold()]
    if code in alike:
        return code
    if len(alike) == 1:
        return alike[0]
    words = _("No patient here was asked for the consent {code}. They were asked for: {codes}.")
    raise Unexportable(words.format(code=code, codes=", ".join(sorted(wishes.titles)) or _("none")))
