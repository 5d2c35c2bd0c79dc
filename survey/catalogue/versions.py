"""Giving a form a new version of its questions, and letting one that waits go live."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from inbox.phrases import joined, phrase
from survey.alerting import vitals
from survey.models import Form, Questionnaire
from survey.questions.answering import sums
from survey.questions.answers import Json
from survey.questions.importing import fhir_reader, report
from survey.questions.importing.faults import UnusableQuestionnaire, about
from survey.questions.items import Definition, TotalRule
from survey.questions.marks import thresholds
from survey.questions.marks.carry_over import Succession
from survey.questions.marks.urgency import Markable, UnknownMark


class TotalUndecided(Exception):
    """Its argument says which weights would be summed, though nobody has said that they may be."""


@transaction.atomic
def import_questionnaire(
    form: Form,
    data: bytes,
    total_item: str = "",
    *,
    total_rule: TotalRule = "",
    sum_of: Sequence[str] = (),
    may_assume_sum: bool = True,
    urgent: Iterable[str] = (),
    hold: bool = False,
    hold_first: bool = False,
    supplied: Iterable[Json] = (),
) -> list[str]:
    """The lines of a report, as phrases. Raises UnusableQuestionnaire, having changed nothing.

    Unless it `may_assume_sum`, it raises TotalUndecided for a file that has weights and no total.
    `hold_first` holds a form's first version until its marks are chosen, if it can have any.
    """
    form = Form.objects.select_for_update(no_key=True).get(pk=form.pk)
    live = form.questionnaire
    former = live.questions if live else Definition(items=[])
    is_chosen = bool(total_item or total_rule or sum_of)
    if not is_chosen and former.total_rule in ("sum", "none"):
        total_rule, sum_of = former.total_rule, former.summed
    definition, remarks = fhir_reader.read(
        data, total_item, total_rule, supplied, former.total_item(), sum_of
    )
    if not is_chosen and former.summed:
        _require_no_new_weights(former, definition)
    if not may_assume_sum and sums.is_assumed(definition):
        raise TotalUndecided(report.what_is_summed(definition))
    try:
        named = [thresholds.usable_mark(definition, each) for each in urgent]
    except UnknownMark as error:
        raise UnusableQuestionnaire(str(error)) from None
    succession = Succession(former, live.urgent_answers if live else [], definition, named)
    marks = sorted({*succession.marks, *named})
    markable = Markable(definition)
    lacks_marks = hold_first and not live and bool(markable.options or markable.numbers)

    if waiting := form.waiting_version():
        remarks.append(
            phrase("The version {number} that was waiting is discarded.", number=waiting.version)
        )
        waiting.delete()
    stored = definition.model_dump(mode="json", exclude_defaults=True)
    if live and live.definition == stored and not (hold and {*marks} != {*live.urgent_answers}):
        live.urgent_answers = marks
        live.save(update_fields=["urgent_answers"])
        outcome: str = phrase(
            "Form {form} is at version {number}, which has these very questions.",
            form=form.code,
            number=live.version,
        )
    else:
        number = live.version + 1 if live else 1
        version = Questionnaire.objects.create(
            form=form, version=number, definition=stored, urgent_answers=marks, is_waiting=True
        )
        if hold or lacks_marks or succession.needs_a_person:
            outcome = _waits(form, version, lacks_marks or succession.needs_a_person)
        else:
            make_live(form, version)
            outcome = phrase(
                "Form {form} is now at version {number}.", form=form.code, number=number
            )
    remarks += vitals.warnings_about(form, marks)
    return [outcome, *succession.lines(), *report.describe(definition, marks), *remarks]


def make_live(form: Form, version: Questionnaire) -> None:
    """Call this under the form's lock."""
    version.is_waiting = False
    version.save(update_fields=["is_waiting"])
    form.questionnaire = version
    form.save(update_fields=["questionnaire"])


def pass_on_marks(live: Questionnaire, before: list[str]) -> None:
    """A version that waits gets the changes that were made to the live one's marks meanwhile."""
    if waiting := live.form.waiting_version():
        old, new = (
            {*Succession(live.questions, marks, waiting.questions).marks}
            for marks in (before, live.urgent_answers)
        )
        waiting.urgent_answers = sorted({*waiting.urgent_answers} - (old - new) | (new - old))
        waiting.save(update_fields=["urgent_answers"])


def changed_marks(live: Questionnaire | None, waiting: Questionnaire) -> list[str]:
    former, marks = (live.questions, live.urgent_answers) if live else (Definition(items=[]), [])
    return Succession(former, marks, waiting.questions).lines()


def marks_for(shown: Questionnaire, live: Questionnaire | None) -> list[str]:
    """She may finish on an earlier version. A later mark counts where it means the same in both."""
    if live is None or live.pk == shown.pk:
        return list((live or shown).urgent_answers)
    later = Succession(live.questions, live.urgent_answers, shown.questions)
    return [*shown.urgent_answers, *later.unchanged]


def _require_no_new_weights(former: Definition, later: Definition) -> None:
    """The questions that were named for the sum carry over, but a new one might belong to it."""
    known = {item.id_in_file for item in former.scored()}
    if new := sorted({item.id_in_file for item in later.scored()} - known):
        fault = phrase("it is new and has weights, so say again which questions the total sums")
        raise UnusableQuestionnaire(about(new, fault))


def _waits(form: Form, version: Questionnaire, needs_marks: bool) -> str:
    if live := form.questionnaire:
        state = phrase(
            "Form {form} is NOT at version {number} yet: patients still get version {live}.",
            form=form.code,
            number=version.version,
            live=live.version,
        )
    else:
        state = phrase(
            "Form {form} is NOT at version {number} yet: it has no questions.",
            form=form.code,
            number=version.version,
        )
    if needs_marks:
        return joined(" ", [state, phrase("On the form's page, confirm its urgent answers.")])
    return joined(" ", [state, phrase("On the form's page, preview it and make it live.")])
