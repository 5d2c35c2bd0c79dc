"""Whether a survey's notice can go to its patient, and the schedule that follows from that."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from survey.lifecycle.events import Outcome
from survey.lifecycle.send_time import Timing
from survey.models import GuestAccount, Schedule
from survey.patients.declines import Refusals, Scope

DECLINED = {Scope.ALL: Outcome.DECLINED_ALL, Scope.SURVEY: Outcome.DECLINED_SURVEY}
UNTIMED = {Timing.UNREADABLE: Outcome.NO_TIME, Timing.NEVER: Outcome.NEVER_DUE}


@dataclass(frozen=True)
class Request:
    """What the hospital has asked for."""

    wants_notice: bool
    due_at: datetime
    timing: Timing
    unread_time: str

    @classmethod
    def kept_in(cls, schedule: Schedule, not_before: datetime) -> Self:
        """The request that the schedule remembers, due no earlier than `not_before`."""
        return cls(
            schedule.wants_notice,
            max(not_before, schedule.opens_at or not_before),
            Timing(schedule.timing),
            schedule.unread_time or schedule.set_aside_time or "",
        )


def why_no_notice(request: Request, account: GuestAccount, refusals: Refusals) -> Outcome | None:
    if account.has_died:
        return Outcome.DECEASED
    if not request.wants_notice:
        return Outcome.NOTICE_NOT_WANTED
    if refusals.is_wrong_number:  # then a decline from that number is not the patient's either
        return Outcome.WRONG_NUMBER
    if refusals.declined:
        return DECLINED[refusals.declined[0]]
    if not account.phone:
        return Outcome.NO_NUMBER
    return UNTIMED.get(request.timing)


def schedule_columns(request: Request, skipped: Outcome | None) -> dict[str, Any]:
    has_time = request.timing not in UNTIMED
    awaits_time = skipped == Outcome.NO_TIME
    return {
        "wants_notice": request.wants_notice,
        "timing": str(Timing.GIVEN if has_time else request.timing),
        "opens_at": request.due_at if has_time else None,
        "unread_time": request.unread_time if awaits_time else None,
        "set_aside_time": None if awaits_time else request.unread_time or None,
        "due_at": None if skipped else request.due_at,
        "was_declined": skipped in DECLINED.values(),
        "was_wrong_number": skipped == Outcome.WRONG_NUMBER,
    }
