"""An order is all the surveys under one of the hospital's numbers: one, or a plan's time points.

They share a subject, and so one lock and one place in the ledger's queues.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from survey.models import Assignment, Task

RELATED = ("form", "group", "task", "schedule", "recipient__account", "enrolment__plan")


def surveys() -> QuerySet[Assignment]:
    """All surveys with what describes them. An order's come in the order of their times."""
    return Assignment.objects.select_related(*RELATED).order_by("due_at", "pk")


def find(subject: str) -> list[Assignment]:
    return list(surveys().filter(subject=subject))


def current_of(order: Sequence[Assignment]) -> Assignment:
    """The survey that stands for its order: the first that takes answers, or else the last."""
    if still_open := [survey for survey in order if survey.task.takes_answers]:
        return still_open[0]
    enrolment = order[0].enrolment
    is_cancelled = enrolment is not None and enrolment.is_cancelled
    # A time point that a change of the plan has taken out does not make the order a cancelled one.
    alike = [each for each in order if (each.task.status == Task.Status.CANCELLED) == is_cancelled]
    return (alike or order)[-1]


def find_current(subject: str) -> Assignment | None:
    order = find(subject)
    return current_of(order) if order else None


def last_submitted(subject: str) -> str:
    """The time point that the newest SUBMIT closed. A plain survey has a blank."""
    submitted = Assignment.objects.filter(subject=subject, task__status=Task.Status.SUBMITTED)
    return submitted.order_by("task__closed_at").values_list("timepoint", flat=True).last() or ""


def current_by_subject(in_order: Iterable[Assignment]) -> dict[str, Assignment]:
    by_subject = defaultdict(list)
    for survey in in_order:
        by_subject[survey.subject].append(survey)
    return {subject: current_of(order) for subject, order in by_subject.items()}
