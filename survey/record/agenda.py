"""What a patient has yet to answer, and what the patient has missed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils import timezone

from survey.models import Assignment, Enrolment
from survey.patients import declines


@dataclass(frozen=True)
class Agenda:
    """Of one plan, or of all the surveys that belong to none."""

    enrolment: Enrolment | None
    due: list[Assignment]
    to_come: list[Assignment]
    missed: list[Assignment]  # the newest first
    is_declined: bool


def list_agendas(surveys: Iterable[Assignment]) -> list[Agenda]:
    """The surveys come in the order of their times."""
    by_enrolment = defaultdict(list)
    for survey in surveys:
        by_enrolment[survey.enrolment].append(survey)
    agendas = (_agenda_of(enrolment, own) for enrolment, own in by_enrolment.items())
    return [each for each in agendas if each.enrolment or each.due or each.to_come or each.missed]


def _agenda_of(enrolment: Enrolment | None, surveys: list[Assignment]) -> Agenda:
    still_open = [survey for survey in surveys if survey.task.takes_answers]
    now = timezone.now()
    to_come = [each for each in still_open if (each.schedule.opens_at or now) > now]
    return Agenda(
        enrolment,
        due=[survey for survey in still_open if survey not in to_come],
        to_come=to_come,
        missed=[survey for survey in reversed(surveys) if survey.task.is_expired],
        is_declined=bool(enrolment and declines.find_survey_refusals(surveys[0]).declined),
    )
