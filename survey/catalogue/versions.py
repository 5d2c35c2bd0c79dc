"""Giving a form a new version of its questions, and letting a waiting version go live."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction

from inbox.models import Restore
from inbox.phrases import joined, phrase
from survey.alerting import vitals
from survey.catalogue.imported_marks import ImportedMarks
from survey.catalogue.review_marks import ReviewMarks
from survey.models import Form, Questionnaire
from survey.questions import sameness
from survey.questions.answering import sums
from survey.questions.answers import Json
from survey.questions.importing import formats, reading, report
from survey.questions.items import Definition, TotalRule
from survey.questions.marks.carry_over import CarryOver
from survey.questions.marks.urgency import Markable
from survey.questions.own_extensions import FormChoices

FEWEST_SKIPPED_VERSIONS = 10


class TotalUndecided(Exception):
    """The file has weights and no total. The argument says which weights would be summed."""


@transaction.atomic
def import_questionnaire(
    form: Form,
    data: bytes,
    total_item: str = "",
    *,
    instrument: str = "",
    encoding: str = "utf-8",
    total_rule: TotalRule = "",
    sum_of: Sequence[str] = (),
    urgent: Iterable[str] = (),
    review: Iterable[str] = (),
    unreviewed_texts: Iterable[str] = (),
    hold: bool = False,
    is_interactive: bool = False,
    supplied: Iterable[Json] = (),
) -> list[str]:
    """Import a file, and return the report. Raises UnusableQuestionnaire, having changed nothing.

    An interactive import leaves two choices to the operator: it raises TotalUndecided for weights
    without a total, and holds a form's first version until its marks are chosen.
    """
    form = Form.objects.select_for_update(no_key=True).get(pk=form.pk)
    live = form.questionnaire
    former = live.questions if live else Definition(items=[])
    source = formats.open_source(data, instrument, encoding)
    by_operator = FormChoices(total_rule, total_item, list(sum_of))
    definition, remarks, in_file = reading.read(source, by_operator, former, supplied)
    is_same = sameness.are_same(former, definition)
    if is_interactive and sums.is_assumed(definition) and not is_same:
        raise TotalUndecided(report.what_is_summed(definition))
    typed = FormChoices(urgent=[*urgent], review=[*review], unreviewed_texts=[*unreviewed_texts])
    marks = ImportedMarks(live, definition, typed, in_file, source)
    markable = Markable(definition)
    lacks_marks = is_interactive and not live and bool(markable.options or markable.numbers)

    if waiting := form.waiting_version():
        remarks.append(
            phrase("The version {number} that was waiting is discarded.", number=waiting.version)
        )
        waiting.delete()
    columns = marks.columns
    has_new_marks = any(set(getattr(live, name, ())) != set(each) for name, each in columns.items())
    if live and is_same and not (hold and has_new_marks):
        stored = sameness.with_gains(former, definition).as_stored()
        Questionnaire.objects.filter(pk=live.pk).update(definition=stored, **columns)
        outcome: str = phrase(
            "Form {form} is at version {number}, which has these very questions.",
            form=form.code,
            number=live.version,
        )
    else:
        stored_columns = {"definition": definition.as_stored(), **columns}
        is_held = hold or bool(source.reason_to_hold)
        added = _add_version(form, stored_columns, is_held, lacks_marks or marks.need_confirming)
        outcome = joined(" ", [added, source.reason_to_hold])
    return [
        outcome,
        *marks.lines(),
        *report.describe(definition, marks.urgent),
        *report.describe_review(definition, marks.review.marks, marks.review.unreviewed_texts),
        *remarks,
        *vitals.warnings_about(form, marks.urgent),
    ]


def number_after(live: Questionnaire) -> int:
    """The next version's number. It passes over any that a restore may have lost.

    A page that is still open in a lost version must not be read against other questions.
    """
    number: int = live.version + 1
    for restore in Restore.objects.filter(at__gt=live.imported_at):
        hours_lost = (restore.at - restore.complete_until) // timedelta(hours=1)
        number += FEWEST_SKIPPED_VERSIONS + hours_lost
    return number


def make_live(form: Form, version: Questionnaire) -> None:
    """Give patients this version. The caller holds the form's lock."""
    version.is_waiting = False
    version.save(update_fields=["is_waiting"])
    form.questionnaire = version
    form.save(update_fields=["questionnaire"])


def pass_on_marks(live: Questionnaire, before: list[str]) -> None:
    """Repeat in the waiting version the change that was made to the live version's marks."""
    if waiting := live.form.waiting_version():
        old = set(CarryOver(live.questions, before, waiting.questions).marks)
        new = set(CarryOver(live.questions, live.urgent_answers, waiting.questions).marks)
        added, removed = new - old, old - new
        waiting.urgent_answers = sorted((set(waiting.urgent_answers) - removed) | added)
        waiting.save(update_fields=["urgent_answers"])


def changed_marks(live: Questionnaire | None, waiting: Questionnaire) -> list[str]:
    former, marks = (live.questions, live.urgent_answers) if live else (Definition(items=[]), [])
    reviewed = ReviewMarks.carried(live, waiting.questions)
    return [*CarryOver(former, marks, waiting.questions).lines(), *reviewed.lines()]


def marks_in_force(shown: Questionnaire, live: Questionnaire | None) -> list[str]:
    """The marks of the version that the patient saw, and the live marks that fit it too."""
    if live is None or live.pk == shown.pk:
        return list((live or shown).urgent_answers)
    if live.original_version == shown.original_version:  # only their words differ
        return [*shown.urgent_answers, *live.urgent_answers]
    later = CarryOver(live.questions, live.urgent_answers, shown.questions)
    return [*shown.urgent_answers, *later.unchanged]


def _add_version(form: Form, columns: Json, hold: bool, needs_marks: bool) -> str:
    """Store the next version, make it live unless it must wait, and say which happened."""
    live = form.questionnaire
    number = number_after(live) if live else 1
    version = Questionnaire.objects.create(form=form, version=number, is_waiting=True, **columns)
    if not hold and not needs_marks:
        make_live(form, version)
        return phrase("Form {form} is now at version {number}.", form=form.code, number=number)
    if live:
        state = phrase(
            "Form {form} is NOT at version {number} yet: patients still get version {live}.",
            form=form.code,
            number=number,
            live=live.version,
        )
    else:
        state = phrase(
            "Form {form} is NOT at version {number} yet, so patients get no questions.",
            form=form.code,
            number=number,
        )
    if needs_marks:
        return joined(" ", [state, phrase("On the form's page, confirm its urgent answers.")])
    return joined(" ", [state, phrase("On the form's page, preview it and make it live.")])
