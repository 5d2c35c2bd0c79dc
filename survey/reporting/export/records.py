"""All that the table says of each survey, read a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Min, QuerySet

from survey.models import Assignment, Notice, Response, Schedule, Task
from survey.patients import declines

BATCH = 500


@dataclass(frozen=True)
class Record:
    survey: Assignment
    notified_at: datetime | None
    is_declined: bool
    answered_at: datetime | None = None
    version: int | None = None
    content: dict[str, Any] = field(default_factory=dict)  # the response's, until it is wiped

    @property
    def status(self) -> str:
        task = self.survey.task
        if self.answered_at:
            return "ANSWERED" if self.content else "WIPED"
        if task.status == Task.Status.ANSWERED:  # voided between our two reads
            return "OPEN"
        if task.status == Task.Status.OPEN and self.is_declined:
            return "DECLINED"
        if self.survey.is_missed:
            return "MISSED"
        return "EXPIRED" if task.is_expired else task.status


def read_in_batches(surveys: QuerySet[Assignment]) -> Iterator[list[Record]]:
    """Read by key, with no transaction open between batches: a download may take minutes."""
    unused = ("newest_reference", "echoes", "consents", "trace_context")
    surveys = surveys.select_related("task", "group", "recipient__account").defer(*unused)
    surveys = surveys.prefetch_related("form", "enrolment__plan")
    after = 0
    # Without its own bound, each batch's join would walk the tasks from the first one.
    while batch := list(surveys.filter(pk__gt=after, task__gt=after).order_by("pk")[:BATCH]):
        yield _read_batch(batch)
        after = batch[-1].pk


def _read_batch(surveys: list[Assignment]) -> list[Record]:
    ids = [survey.pk for survey in surveys]
    notices = Notice.objects.filter(assignment__in=ids).values_list("assignment")
    notified = dict(notices.annotate(Min("accepted_at")))
    responses = Response.objects.filter(assignment__in=ids, voided_at=None).values_list(
        "assignment", "submitted_at", "questionnaire__version", "content"
    )
    answers: dict[int, dict[str, Any]] = {
        survey: {"answered_at": answered_at, "version": version, "content": content or {}}
        for survey, answered_at, version, content in responses
    }
    skipped = Schedule.objects.filter(pk__in=ids, was_declined=True).values_list("pk", flat=True)
    declined = {*declines.declined_survey_ids(surveys), *skipped}
    return [
        Record(survey, notified.get(survey.pk), survey.pk in declined, **answers.get(survey.pk, {}))
        for survey in surveys
    ]
