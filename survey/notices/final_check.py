"""Reading everything that decides whether a notice goes out, in one statement.

A CANCEL therefore cannot slip through: it is still open and holds the notice, or has taken effect.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection
from django.db.models import Model, OuterRef, Subquery
from django.db.models.functions import Coalesce

from inbox import topics
from inbox.ledger import prepared
from inbox.models import Box, Restore
from survey.models import Assignment, Form, GuestAccount, Notice, Recipient, Schedule, Task
from survey.models.subqueries import has_any
from survey.notices import holds
from survey.patients import messages

PATHS: dict[type[Model], str] = {
    Notice: "",
    Assignment: "assignment__",
    Task: "assignment__task__",
    Form: "assignment__form__",
    Recipient: "assignment__recipient__",
    GuestAccount: "assignment__recipient__account__",
}


class Snapshot(NamedTuple):
    notice: Notice  # with its survey, task, form, recipient and account
    is_wanted: bool
    hold: str  # the cause that holds it, or blank
    has_unfinished_dispatch: bool  # of the same patient, for any survey
    lost_since: datetime | None  # if a recent restore has lost the time from then on


def read(notice_id: str) -> Snapshot | None:
    """Return None if the notice has been erased.

    A dispatch for another survey holds the notice only if it would stop or redirect the notice.
    """
    snapshot = _read_once(notice_id)
    if snapshot is None or snapshot.hold or not snapshot.has_unfinished_dispatch:
        return snapshot
    if messages.is_news_waiting(snapshot.notice.assignment.recipient.account):
        return snapshot._replace(hold=holds.NEWS_WAITING)
    return _read_once(notice_id)  # that dispatch may have taken effect since the first reading


def _read_once(notice_id: str) -> Snapshot | None:
    statement = _statement(settings.ENV.NOTICE_MIN_INTERVAL_MINUTES, *topics.names_in(Box.INBOX))
    [rows] = prepared.run(statement, id=notice_id)
    if not rows:
        return None
    values = iter(rows[0])
    loaded = {model: _load_next(model, values) for model in PATHS}
    notice, survey = loaded[Notice], loaded[Assignment]
    notice.assignment = survey
    survey.task, survey.form, survey.recipient = loaded[Task], loaded[Form], loaded[Recipient]
    survey.recipient.account = loaded[GuestAccount]
    is_wanted, hold, has_unfinished_dispatch, lost_since = values
    return Snapshot(notice, is_wanted, holds.cause_of(hold), has_unfinished_dispatch, lost_since)


@cache
def _statement(*what_holds_depend_on: object) -> str:
    """Cached, or the ORM would build the joins and subqueries again for every notice."""
    wanting = Schedule.objects.filter(notice=Coalesce(OuterRef("reminds_of"), OuterRef("id")))
    notice = Notice.objects.filter(pk=prepared.placeholder("id"))
    columns = (
        path + field.attname
        for model, path in PATHS.items()
        for field in model._meta.concrete_fields
    )
    restores = Restore.objects.recent()
    annotated = holds.with_holds(notice, is_queued=True).annotate(
        is_wanted=has_any(wanting),
        has_unfinished_dispatch=messages.has_unfinished_dispatch(f"{holds.ACCOUNT}__patient_key"),
        lost_since=Subquery(restores.order_by("complete_until").values("complete_until")[:1]),
    )
    return prepared.sql_of(
        annotated.values_list(
            *columns, "is_wanted", "hold", "has_unfinished_dispatch", "lost_since"
        )
    )


def _load_next(model: type[Model], values: Iterator[Any]) -> Any:
    """Build an instance of the model from the next columns of a row."""
    fields = model._meta.concrete_fields
    converted = [
        field.from_db_value(value, None, connection) if hasattr(field, "from_db_value") else value
        for field, value in zip(fields, values, strict=False)
    ]
    return model.from_db(connection.alias, [field.attname for field in fields], converted)
