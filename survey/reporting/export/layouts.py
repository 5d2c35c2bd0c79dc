"""An export's two shapes: a form has a row for each survey, and a plan one for each patient."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Protocol

from django.db.models import Min, QuerySet

from inbox.phrases import counted
from inbox.text.writing import Cell, Row
from survey.models import Assignment, Form, Plan
from survey.plans import calendar
from survey.reporting.export import facts, records
from survey.reporting.export.columns import FormColumns
from survey.reporting.export.records import Record

ENROLMENTS_AT_ONCE = 50
IsAllowed = Callable[[int], bool]  # takes a survey's id


class Layout(Protocol):
    headings: list[str]

    def count_rows(self, is_allowed: IsAllowed) -> int: ...

    def describe(self, count: int) -> str:
        """Say, for the audit log, what an export of so many rows holds."""

    def batches(self, is_allowed: IsAllowed) -> Iterator[list[Row]]: ...

    def codebook(self) -> Iterator[Row]: ...


class RowPerSurvey:
    def __init__(self, form: Form, surveys: QuerySet[Assignment], with_identifiers: bool) -> None:
        self._form, self._surveys, self._with_identifiers = form, surveys, with_identifiers
        leading = facts.IDENTIFYING if with_identifiers else []
        self._columns = FormColumns(form, [*leading, *facts.USUAL])
        self.headings = self._columns.headings

    def count_rows(self, is_allowed: IsAllowed) -> int:
        return sum(map(is_allowed, self._surveys.values_list("pk", flat=True).iterator()))

    def describe(self, count: int) -> str:
        return counted(
            "{count} survey of form {form}",
            "{count} surveys of form {form}",
            count,
            form=self._form,
        )

    def batches(self, is_allowed: IsAllowed) -> Iterator[list[Row]]:
        for batch in records.read_in_batches(self._surveys, self._with_identifiers):
            yield [self._columns.row(each) for each in batch if is_allowed(each.survey.id)]

    def codebook(self) -> Iterator[Row]:
        return self._columns.codebook()


class RowPerPatient:
    """Each time point has its own columns, as in `6w.score`. A second enrolment is a second row."""

    def __init__(self, plan: Plan, surveys: QuerySet[Assignment], with_identifiers: bool) -> None:
        self._plan, self._surveys, self._with_identifiers = plan, surveys, with_identifiers
        leading = facts.IDENTIFYING if with_identifiers else []
        self._facts = [*leading, *facts.OF_AN_ENROLMENT]
        found = surveys.values_list("timepoint", "form").annotate(first=Min("pk")).order_by("first")
        rank = calendar.rank_by_name(plan)
        self._points = sorted(((name, form) for name, form, _ in found), key=lambda x: rank(x[0]))
        forms = Form.objects.filter(pk__in={form for _, form in self._points})
        self._columns = {form.pk: FormColumns(form, facts.OF_A_TIME_POINT) for form in forms}
        self._names = {
            (name, form): [f"{name}.{heading}" for heading in self._columns[form].headings]
            for name, form in self._points
        }
        names = dict.fromkeys(name for each in self._names.values() for name in each)
        self.headings = [*(fact.name for fact in self._facts), *names]

    def count_rows(self, is_allowed: IsAllowed) -> int:
        pairs = self._surveys.values_list("pk", "enrolment").iterator()
        return len({enrolment for survey, enrolment in pairs if is_allowed(survey)})

    def describe(self, count: int) -> str:
        return counted(
            "{count} patient of plan {plan}",
            "{count} patients of plan {plan}",
            count,
            plan=self._plan,
        )

    def batches(self, is_allowed: IsAllowed) -> Iterator[list[Row]]:
        ids = sorted(set(self._surveys.values_list("enrolment", flat=True).iterator()))
        for start in range(0, len(ids), ENROLMENTS_AT_ONCE):
            surveys = self._surveys.filter(enrolment__in=ids[start : start + ENROLMENTS_AT_ONCE])
            by_enrolment = defaultdict(list)
            for batch in records.read_in_batches(surveys, self._with_identifiers):
                for record in batch:
                    if is_allowed(record.survey.id):
                        by_enrolment[record.survey.enrolment_id].append(record)
            yield [self._row(each) for each in by_enrolment.values()]

    def codebook(self) -> Iterator[Row]:
        for fact in self._facts:
            yield from fact.codebook(fact.name)
        for name, form in self._points:
            for heading, *about in self._columns[form].codebook():
                yield f"{name}.{heading}", *about

    def _row(self, own: list[Record]) -> Row:
        cells: dict[str, Cell] = {fact.name: fact.read(own[-1]) for fact in self._facts}
        for record in own:
            survey = record.survey
            # A survey that a change of the plan gave another form a moment ago has no answers.
            if names := self._names.get((survey.timepoint, survey.form_id)):
                cells |= zip(names, self._columns[survey.form_id].row(record), strict=True)
        return [cells.get(heading) for heading in self.headings]
