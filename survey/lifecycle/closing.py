"""Ending a survey's task, or its links. Call these functions under the survey's lock."""

from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from survey.follow_up import unsent
from survey.models import Assignment, Notice, Schedule, Task


def close(survey: Assignment, status: Task.Status) -> None:
    """End the survey's task, and drop its drafts and any notice that still waits."""
    survey.task.move_to(status)
    schedule = Schedule.objects.filter(assignment=survey)
    can_be_undone = status == Task.Status.DECEASED
    set_aside = Coalesce("unread_time", "set_aside_time") if can_be_undone else None
    schedule.update(due_at=None, notice=None, unread_time=None, set_aside_time=set_aside)
    unsent.discard_drafts(survey)
    unsent.discard_helped_pages(survey)


def revoke_links(survey: Assignment) -> None:
    revoke_notices(survey, survey.notices.all())
    unsent.discard_helped_pages(survey)
    survey.helped_links.filter(revoked_at=None).update(revoked_at=timezone.now())


def revoke_notices(survey: Assignment, notices: QuerySet[Notice]) -> None:
    notices.filter(revoked_at=None).update(revoked_at=timezone.now())
    unsent.discard_drafts(survey)
