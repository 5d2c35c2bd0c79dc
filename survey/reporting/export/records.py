"""All that the table says of each survey, read a batch at a time.

A record holds plain values, since building models would take longer than all the rest.
"""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import (
    BinaryField,
    ExpressionWrapper,
    F,
    OuterRef,
    QuerySet,
    Subquery,
    TextField,
)
from django.db.models.functions import Cast
from django.db.models.lookups import Lookup
from django.utils import timezone

from inbox.crypto.fields import Sealed
from survey.models import Assignment, Notice, Response, Schedule, Task
from survey.patients import declines

BATCH = 500

Time = str  # as in ISO 8601, which Python reads several times faster than Django reads a time


def _as_text(column: str) -> Cast:
    return Cast(column, TextField())


class Survey(NamedTuple):
    id: int
    subject: str
    patient_key: str
    group: str
    form_id: int
    form: str
    task_status: str
    expires_at: Time
    registered_at: Time
    notified_at: Time | None
    enrolment_id: int | None
    plan: str | None
    event_at: Time | None
    timepoint: str
    due_at: Time | None
    # These are read only for an export with identifiers.
    number: str | None = None
    patient_number: str | None = None
    patient_name: str | None = None
    phone: str | None = None


# In the order of `Survey`'s fields.
COLUMNS = (
    *("pk", "subject", "recipient__account__patient_key", "group__code", "form", "form__code"),
    *("task__status", _as_text("task__expires_at"), _as_text("registered_at"), "notified_at"),
    *("enrolment", "enrolment__plan__code", "enrolment__event", "timepoint", _as_text("due_at")),
)
IDENTIFIERS = (
    "number",
    "recipient__account__patient_number",
    "recipient__name",
    "recipient__phone",
)


class Record(NamedTuple):
    survey: Survey
    is_declined: bool
    answered_at: Time | None
    version: int | None
    content: dict[str, Any]  # the response's, until it is wiped

    @property
    def status(self) -> str:
        if self.answered_at:
            return "ANSWERED" if self.content else "WIPED"
        survey = self.survey
        if survey.task_status == Task.Status.ANSWERED:  # voided between our two reads
            return "OPEN"
        if survey.task_status != Task.Status.OPEN:
            return survey.task_status
        if self.is_declined:
            return "DECLINED"
        if datetime.fromisoformat(survey.expires_at) > timezone.now():
            return "OPEN"
        return "MISSED" if survey.timepoint else "EXPIRED"


def read_in_batches(
    surveys: QuerySet[Assignment], with_identifiers: bool
) -> Iterator[Iterator[Record]]:
    """Read by key, with no transaction open between batches: a download may take minutes."""
    notices = Notice.objects.filter(assignment=OuterRef("pk")).order_by("accepted_at")
    surveys = surveys.annotate(
        notified_at=Subquery(notices.values_list(_as_text("accepted_at"))[:1])
    )
    columns = COLUMNS + IDENTIFIERS if with_identifiers else COLUMNS
    after = 0
    while ids := list(_after(surveys, after).values_list("pk", flat=True)[:BATCH]):
        rows = surveys.filter(_IsAmong("pk", ids)).order_by("pk").values_list(*columns)
        yield _read_batch([Survey(*row) for row in rows])
        after = ids[-1]


def _after(surveys: QuerySet[Assignment], after: int) -> QuerySet[Assignment]:
    # Without its own bound, each batch's join would walk the tasks from the first one.
    return surveys.filter(pk__gt=after, task__gt=after).order_by("pk")


def _read_batch(surveys: list[Survey]) -> Iterator[Record]:
    """Unseal each response only in its turn. A batch of them keeps the garbage collector busy."""
    ids = [survey.id for survey in surveys]
    sealed = ExpressionWrapper(F("content"), BinaryField())
    rows = Response.objects.filter(_IsAmong("assignment", ids), voided_at=None).values_list(
        "assignment", _as_text("submitted_at"), "questionnaire__version", sealed
    )
    responses = {row[0]: row[1:] for row in rows}
    declined = _find_declined([each.id for each in surveys if each.task_status == Task.Status.OPEN])
    for survey in surveys:
        answered_at, version, content = responses.get(survey.id, (None, None, None))
        yield Record(
            survey, survey.id in declined, answered_at, version, Sealed.unseal(content) or {}
        )


def _find_declined(ids: list[int]) -> set[int]:
    surveys = Assignment.objects.filter(_IsAmong("pk", ids)).select_related("recipient__account")
    keys = ("subject", "recipient__account__patient_key", "recipient__account__phone_key")
    skipped = Schedule.objects.filter(_IsAmong("pk", ids), was_declined=True)
    declined = declines.declined_survey_ids(list(surveys.only(*keys)))
    return declined | set(skipped.values_list("pk", flat=True))


class _IsAmong(Lookup):
    """`column IN ids`, in a form that makes PostgreSQL start from the ids, by index.

    With a list or a subquery, it may join whole tables for each batch.
    """

    prepare_rhs = False

    def __init__(self, column: str, ids: list[int]) -> None:
        super().__init__(F(column), json.dumps(ids))

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        array = "ARRAY(SELECT json_array_elements_text(%s)::bigint)"
        return f"{column} = ANY({array})", (*params, self.rhs)
