"""Putting a missed time point on the list. Call these functions under the survey's lock."""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone

from survey.models import Assignment, Review


def open_reviews(surveys: Iterable[Assignment], excused_until: datetime | None) -> None:
    """Open a review for each window that has passed unanswered, unless it has had one."""
    missed = [survey for survey in surveys if survey.is_missed]
    if excused_until:
        missed = [survey for survey in missed if survey.task.expires_at > excused_until]
    reviews = Review.objects.filter(assignment__in=missed)
    known = set(reviews.values_list("assignment", "missed_at"))
    Review.objects.bulk_create(
        Review(assignment=survey, missed_at=survey.task.expires_at)
        for survey in missed
        if (survey.pk, survey.task.expires_at) not in known
    )


def follow_window(survey: Assignment, ends_at: datetime) -> None:
    """The survey's window is about to move. A miss that stays a miss is not listed again."""
    if ends_at <= timezone.now():
        survey.reviews.filter(missed_at=survey.task.expires_at).update(missed_at=ends_at)
    else:
        withdraw_reviews(survey)


def withdraw_reviews(survey: Assignment) -> None:
    """Take the survey's miss off the list, since its window has moved or it was not owed."""
    Review.objects.open().filter(assignment=survey, missed_at__isnull=False).delete()
