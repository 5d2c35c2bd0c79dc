"""The status of one survey, in the hospital's words. It never identifies the patient."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.utils import timezone

from inbox.models import Attempt, Message, Status
from legacy_adapter.intake import handler
from legacy_adapter.outbound import results
from legacy_adapter.outbound.result_wording import CODE_AND_YN, build_result
from survey.lifecycle import orders, references
from survey.lifecycle.events import Event, Outcome
from survey.models import Assignment, Notice, Task, hashes
from survey.notices import progress
from survey.patients import declines

STATES = ("OPEN", "EXPIRED", "CANCELLED", "SUBMITTED", "ANSWERED", "WAITING", "DEAD")
MISSED = "MISSED"
TIME_POINT_STATES = ("OPEN", MISSED, "CANCELLED", "SUBMITTED", "ANSWERED")
DELIVERIES = ("DELIVERED", "WAITING", "DEAD", "NOT_SENT")
# Only these are shown, since a result may also echo the patient's number and name.
RESULT_FIELDS = ("resultId", "msgId", "resultYn", "resultCd", "reason", "occurredAt", "urgent")


def describe_survey(number: str) -> dict[str, Any] | None:
    """Describe the survey with this number. None if neither a survey nor a message has it."""
    subject = hashes.subject(number)
    rows = Message.objects.filter(subject=subject).exclude(subject="")  # to use the partial index
    messages = rows.filter(topic=handler.TOPIC.name)
    # In this order, a message that completes meanwhile is seen as a message or as its survey.
    waiting, dead = messages.open().count(), messages.dead().count()
    surveys = orders.find(subject)
    if not surveys and not messages.exists():
        return None
    if surveys:
        details = _describe_registered(surveys)
    else:
        unknown = dict.fromkeys(("formCd", "expiresAt", "nextNoticeAt", "declined", "deceased"))
        details = {"state": "WAITING" if waiting else "DEAD", "notices": [], **unknown}
    return {
        "srvyDrawupNo": number,
        **details,
        "waitingMessages": waiting,
        "deadMessages": dead,
        "lastResult": _describe_result(rows.filter(topic=results.TOPIC.name).order_by("id").last()),
    }


def state_of(task: Task) -> str:
    if task.status == Task.Status.DECEASED:  # the hospital knows a fixed set of states
        return "CANCELLED"
    return "EXPIRED" if task.is_expired else task.status


def _describe_registered(surveys: list[Assignment]) -> dict[str, Any]:
    survey = orders.current_of(surveys)
    notices = Notice.objects.filter(assignment__in=surveys).defer("token", "phone")
    notices_of = defaultdict(list)
    for notice in notices.order_by("queued_at"):
        notices_of[notice.assignment_id].append(_describe_notice(notice))
    declined = declines.find_survey_refusals(survey).declined
    described = {
        "state": state_of(survey.task),
        "formCd": survey.ordered_code,
        "expiresAt": _local_time(max(each.task.expires_at for each in surveys)),
        "nextNoticeAt": _local_time(min(filter(None, map(_next_notice_at, surveys)), default=None)),
        "notices": [notice for each in surveys for notice in notices_of[each.pk]],
        "declined": declined[0].name if declined else None,
        "deceased": survey.recipient.account.has_died,
    }
    if survey.enrolment:
        described["timepoints"] = [_describe_time_point(x, notices_of[x.pk]) for x in surveys]
    return described


def _describe_time_point(survey: Assignment, notices: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "timepoint": survey.timepoint,
        "formCd": survey.form.code,
        "state": MISSED if survey.is_missed else state_of(survey.task),
        "dueAt": _local_time(survey.due_at),
        "expiresAt": _local_time(survey.task.expires_at),
        "nextNoticeAt": _local_time(_next_notice_at(survey)),
        "notices": notices,
    }


def _next_notice_at(survey: Assignment) -> datetime | None:
    return None if survey.schedule.notice_id or survey.is_missed else survey.schedule.due_at


def _describe_notice(notice: Notice) -> dict[str, Any]:
    return {
        "state": progress.describe(notice).state,
        "queuedAt": _local_time(notice.queued_at),
        "acceptedAt": _local_time(notice.accepted_at),
        "endedAt": _local_time(notice.ended_at),
        "isReminder": bool(notice.reminds_of),
    }


def _describe_result(row: Message | None) -> dict[str, Any] | None:
    if row is None or row.overtaken:  # retention has removed the last one
        return None
    if row.payload is None:
        code, yes_or_no = CODE_AND_YN[Outcome(row.reference["outcome"])]
        dispatch_id = references.identify(row.reference).message or None
        result = {"resultCd": code, "resultYn": yes_or_no, "msgId": dispatch_id}
        result["occurredAt"] = _local_time(row.received_at)
    else:
        result = build_result(Event.model_validate_json(row.payload))
    shown = {name: result.get(name) for name in RESULT_FIELDS}
    if "timepoint" in result:
        shown["timepoint"] = result["timepoint"]
    return shown | {"delivery": _delivery(row)}


def _delivery(row: Message) -> str:
    """Judge by the recorded calls, since a result that the settings leave out completes too."""
    if results.is_dead_though_delivered(row):
        return "DELIVERED"
    if row.status != Status.COMPLETED:
        return "DEAD" if row.status == Status.DEAD else "WAITING"
    made_a_call = row.history.filter(outcome=Attempt.Outcome.COMPLETED).exclude(calls=[]).exists()
    return "DELIVERED" if made_a_call else "NOT_SENT"


def _local_time(moment: datetime | None) -> str | None:
    return timezone.localtime(moment).isoformat(timespec="milliseconds") if moment else None
