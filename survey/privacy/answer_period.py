"""How long answers are kept: for good, unless an administrator sets RETENTION_ANSWER_DAYS.

Answers lie in responses, and in follow-ups, which may hold the only copy of a late urgent answer.
"""

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from inbox.retention import days_ago
from survey.models import FollowUp, Response, Review, Task

ACCOUNT = "assignment__recipient__account"
# A filter on tasks. Such a survey has yet to be sent, whatever its expiry says.
WAITS_FOR_ITS_TIME = Q(assignment__schedule__unread_time__isnull=False)
IS_UNWIPED_REVIEW = Q(content__isnull=False) | Q(note__isnull=False)


def old_responses(days_ahead: float = 0) -> QuerySet[Response]:
    """The unwiped responses that are past the period, or will be in `days_ahead` days."""
    period = settings.ENV.RETENTION_ANSWER_DAYS
    if period is None:
        return Response.objects.none()
    before = days_ago(period - days_ahead)
    return Response.objects.filter(submitted_at__lt=before, content__isnull=False)


def old_follow_ups(days_ahead: float = 0) -> QuerySet[FollowUp]:
    """The unwiped follow-ups that were closed a period ago, or will be in `days_ahead` days."""
    period = settings.ENV.RETENTION_ANSWER_DAYS
    if period is None:
        return FollowUp.objects.none()
    before = days_ago(period - days_ahead)
    return FollowUp.objects.filter(closed_at__lt=before, closing__isnull=False)


def old_reviews() -> QuerySet[Review]:
    """A review holds a copy of answers, and a note. Both go when the answers do."""
    period = settings.ENV.RETENTION_ANSWER_DAYS
    if period is None:
        return Review.objects.none()
    return Review.objects.filter(IS_UNWIPED_REVIEW, opened_at__lt=days_ago(period))


def is_spared() -> Q:
    """True of a response or follow-up whose patient has an open survey or an open follow-up."""
    same_patient = {ACCOUNT: OuterRef(ACCOUNT)}
    is_current = Q(expires_at__gt=Now()) | WAITS_FOR_ITS_TIME
    open_surveys = Task.objects.filter(is_current, status=Task.Status.OPEN, **same_patient)
    return Q(Exists(open_surveys)) | Q(Exists(FollowUp.objects.open().filter(**same_patient)))


def has_answers() -> Q:
    """True of an account for as long as any of the patient's answers are stored."""
    stored = Q(content__isnull=False, **{ACCOUNT: OuterRef("pk")})
    in_responses, in_follow_ups, in_reviews = (
        Q(Exists(model.objects.filter(stored))) for model in (Response, FollowUp, Review)
    )
    return in_responses | in_follow_ups | in_reviews
