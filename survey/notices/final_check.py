"""All that decides whether a notice goes out, read at one moment.

So a CANCEL cannot slip through: it is either still open, and holds the notice, or has taken effect.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection
from django.db.models import Model, OuterRef
from django.db.models.functions import Coalesce

from inbox import topics
from inbox.ledger import prepared
from inbox.models import Box
from survey.models import Assignment, Form, GuestAccount, Notice, Recipient, Schedule, Task
from survey.models.subqueries import has_any
from survey.notices import holds

PATHS: dict[type[Model], str] = {
    Notice: "",
    Assignment: "assignment__",
    Task: "assignment__task__",
    Form: "assignment__form__",
    Recipient: "assignment__recipient__",
    GuestAccount: "assignment__recipient__account__",
}


class Look(NamedTuple):
    notice: Notice  # with its survey, task, form, recipient and account
    is_wanted: bool
    hold: str


def at(notice_id: str) -> Look | None:
    statement = _statement(settings.ENV.NOTICE_MIN_INTERVAL_MINUTES, *topics.names_in(Box.INBOX))
    [rows] = prepared.run(statement, id=notice_id)
    if not rows:
        return None
    values = iter(rows[0])
    taken = {model: _take(model, values) for model in PATHS}
    notice, survey = taken[Notice], taken[Assignment]
    notice.assignment = survey
    survey.task, survey.form, survey.recipient = taken[Task], taken[Form], taken[Recipient]
    survey.recipient.account = taken[GuestAccount]
    is_wanted, hold = values
    return Look(notice, is_wanted, holds.as_cause(hold))


@cache
def _statement(*what_holds_depend_on: object) -> str:
    """Written once, or the ORM would build its joins and subqueries again for every notice."""
    wanting = Schedule.objects.filter(notice=Coalesce(OuterRef("reminds_of"), OuterRef("id")))
    notice = Notice.objects.filter(pk=prepared.placeholder("id"))
    columns = (
        path + field.attname
        for model, path in PATHS.items()
        for field in model._meta.concrete_fields
    )
    looked_at = holds.with_holds(notice.annotate(is_wanted=has_any(wanting)), is_queued=True)
    return prepared.sql_of(looked_at.values_list(*columns, "is_wanted", "hold"))


def _take(model: type[Model], values: Iterator[Any]) -> Any:
    fields = model._meta.concrete_fields
    converted = [
        field.from_db_value(value, None, connection) if hasattr(field, "from_db_value") else value
        for field, value in zip(fields, values, strict=False)
    ]
    return model.from_db(connection.alias, [field.attname for field in fields], converted)
