"""Reading everything that decides whether a notice goes out, in one statement.

A CANCEL therefore cannot slip through: it is still open and holds the notice, or has taken effect.
"""

from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from inbox import topics
from inbox.ledger import prepared
from inbox.ledger.prepared_models import First
from inbox.models import Box, Restore
from survey.models import Notice, Schedule
from survey.models.subqueries import has_any
from survey.notices import holds, outbox
from survey.patients import messages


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
    query = _query(settings.ENV.NOTICE_MIN_INTERVAL_MINUTES, *topics.names_in(Box.INBOX))
    notice = query.find(id=notice_id)
    if notice is None:
        return None
    return Snapshot(
        notice,
        notice.is_wanted,
        holds.cause_of(notice.hold),
        notice.has_unfinished_dispatch,
        notice.lost_since,
    )


@cache
def _query(*what_holds_depend_on: object) -> First[Any]:
    """Cached, or the ORM would build the joins and subqueries again for every notice."""
    wanting = Schedule.objects.filter(notice=Coalesce(OuterRef("reminds_of"), OuterRef("id")))
    notice = Notice.objects.filter(pk=prepared.placeholder("id"))
    losses = Restore.objects.recent().order_by("complete_until").values("complete_until")
    annotated = holds.with_holds(notice, is_queued=True).annotate(
        is_wanted=has_any(wanting),
        has_unfinished_dispatch=messages.has_unfinished_dispatch(f"{holds.ACCOUNT}__patient_key"),
        lost_since=Subquery(losses[:1]),
    )
    return First(annotated, *outbox.RELATED)
