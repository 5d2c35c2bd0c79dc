"""Storing one survey, and scheduling it anew. A plain dispatch and a time point share this.

Call each function under the locks of the survey's subject and of its patient's account.
"""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from django.db.models import Exists, F, OuterRef, Subquery
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce
from django.utils import timezone

from inbox.crypto.fields import Sealed
from inbox.ledger import prepared
from inbox.models import Pause, Restore
from survey.follow_up import unsent
from survey.lifecycle import closing
from survey.lifecycle.events import Outcome
from survey.models import Assignment, GuestAccount, Schedule, Task
from survey.notices import holds
from survey.patients import reachability
from survey.patients.declines import Refusals
from survey.patients.reachability import Request

# Stores a survey with its recipient, schedule and task, if its form is distributed to its group.
# A plan's forms are checked once, at the enrolment, so that no time point fails months later.
# A first SEND is most of what a hospital posts, so this statement is prepared.
STORE = """
WITH distribution AS (
    SELECT form.id AS form_id, department.id AS group_id
    FROM survey_form AS form, survey_group AS department
    WHERE form.code = %(form_code)s AND department.code = %(group_code)s
      AND (%(enrolment)s::bigint IS NOT NULL OR (
          SELECT true FROM survey_distribution WHERE form_id = form.id AND group_id = department.id
      ))
), recipient AS (
    INSERT INTO survey_recipient (account_id, name, phone)
    SELECT %(account)s, %(name)s, %(phone)s FROM distribution
    RETURNING id
), survey AS (
    INSERT INTO survey_assignment (
        subject, number, newest_reference, echoes, recipient_id, form_id, group_id,
        survey_code, valid_for, consents, trace_context, enrolment_id, timepoint, due_at
    )
    SELECT %(subject)s, %(number)s, %(dispatch_id)s, %(echoes)s, recipient.id, form_id, group_id,
           %(survey_code)s, %(valid_for)s, %(consents)s, %(trace_context)s,
           %(enrolment)s, %(timepoint)s, %(window_opens_at)s
    FROM recipient, distribution
    RETURNING id
), schedule AS (
    INSERT INTO survey_schedule (
        assignment_id, timing, opens_at, unread_time, set_aside_time, due_at,
        wants_notice, was_declined, was_wrong_number
    )
    SELECT id, %(timing)s, %(opens_at)s, %(unread_time)s, %(set_aside_time)s, %(due_at)s,
           %(wants_notice)s, %(was_declined)s, %(was_wrong_number)s
    FROM survey
)
INSERT INTO survey_task (assignment_id, status, expires_at, closed_at)
SELECT id, %(status)s::text, %(expires_at)s, CASE WHEN %(status)s <> 'OPEN' THEN now() END
FROM survey
RETURNING assignment_id
"""


class NotInCatalogue(Exception):
    """The form or the group is not registered, or the form is not distributed to the group."""


@dataclass(frozen=True)
class Order:
    """What all the surveys under one of the hospital's numbers have in common."""

    subject: str
    number: str
    dispatch_id: str
    echoes: dict[str, str]
    account: GuestAccount
    refusals: Refusals
    group_code: str
    survey_code: str
    valid_for: timedelta
    consents: list[dict[str, Any]]
    trace_context: str

    @classmethod
    def of(cls, survey: Assignment, refusals: Refusals) -> Self:
        return cls(
            survey.subject,
            survey.number,
            survey.newest_dispatch_id,
            survey.echoes or {},
            survey.recipient.account,
            refusals,
            survey.group.code,
            survey.survey_code,
            survey.valid_for,
            survey.consents,
            survey.trace_context,
        )


class Place(NamedTuple):
    """Where a survey stands in a plan. A plain dispatch's survey has no place."""

    enrolment: int | None = None
    timepoint: str = ""
    window_opens_at: datetime | None = None


NO_PLACE = Place()


def store(
    order: Order, form_code: str, request: Request, expires_at: datetime, place: Place = NO_PLACE
) -> Outcome | None:
    """Store a survey, and say why it gets no notice, if it gets none. Raises NotInCatalogue."""
    account = order.account
    skipped = reachability.why_no_notice(request, account, order.refusals)
    scheduled = reachability.schedule_columns(request, skipped)
    personal = {
        "unread_time": scheduled.pop("unread_time"),
        "set_aside_time": scheduled.pop("set_aside_time"),
        "name": account.name,
        "phone": account.phone,
        "number": order.number,
        "dispatch_id": order.dispatch_id,
        "echoes": order.echoes or None,
    }
    [stored] = prepared.run(
        STORE,
        subject=order.subject,
        account=account.pk,
        form_code=form_code,
        group_code=order.group_code,
        survey_code=order.survey_code,
        valid_for=order.valid_for,
        status=str(Task.Status.DECEASED if account.has_died else Task.Status.OPEN),
        expires_at=expires_at,
        consents=json.dumps(order.consents),
        trace_context=order.trace_context,
        **place._asdict(),
        **scheduled,
        **{name: Sealed.seal(value) for name, value in personal.items()},
    )
    if not stored:
        raise NotInCatalogue
    return skipped


def reissue(
    survey: Assignment, request: Request, expires_at: datetime, refusals: Refusals
) -> Outcome | None:
    """Open an unanswered survey again, with a new notice. Say why it gets none, if it gets none."""
    account, task = survey.recipient.account, survey.task
    if task.is_expired:  # the chore may not have come to it yet
        unsent.discard_drafts(survey)
    task.expires_at = expires_at
    task.move_to(Task.Status.OPEN)
    if request.due_at > timezone.now():  # the links wait for that time, and must last until then
        extend_links(survey)
    skipped = reachability.why_no_notice(request, account, refusals)
    columns = reachability.schedule_columns(request, skipped)
    Schedule.objects.filter(pk=survey.pk).update(notice=None, edition=_next_edition(), **columns)
    if account.has_died:
        closing.close(survey, Task.Status.DECEASED)
    return skipped


def _next_edition() -> Combinable:
    """Count on by one, so that a resend which a restore has lost finds its notice when repeated.

    Once notices are resumed, the hospital has repeated what was lost, and a resend asks for a new
    message. The restore's id then takes the count past every lost edition, since ids have jumped.
    """
    still_paused = Pause.objects.filter(topic=holds.TOPIC, since__lte=OuterRef("at"))
    caught_up = Restore.objects.recent().exclude(Exists(still_paused)).order_by("-pk")
    return F("edition") + Coalesce(Subquery(caught_up.values("pk")[:1]), 1)


def extend_links(survey: Assignment) -> None:
    """Let the links that are still in use last as long as the survey."""
    live = survey.notices.filter(revoked_at=None, expires_at__gt=timezone.now())
    live.update(expires_at=survey.task.expires_at)
