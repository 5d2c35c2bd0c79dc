"""Who sees whose patients. A department is a hospital group, and a user in none sees all."""

from typing import Any

from django.db.models import Q, QuerySet

from survey.models import Assignment, Concern, FollowUp, Group


def list_for(user: Any) -> list[Group]:
    return list(Group.objects.filter(members=user.pk))


def surveys_visible_to(user: Any, surveys: QuerySet[Assignment]) -> QuerySet[Assignment]:
    own = list_for(user)
    return surveys.filter(group__in=own) if own else surveys


def concerns_visible_to(user: Any) -> QuerySet[Concern]:
    own = list_for(user)
    return Concern.objects.filter(assignment__group__in=own) if own else Concern.objects.all()


def follow_ups_visible_to(user: Any, follow_ups: QuerySet[FollowUp]) -> QuerySet[FollowUp]:
    """A user also sees follow-ups of no department, and open ones taken on in an emergency."""
    own = list_for(user)
    if not own:
        return follow_ups
    held_by_user = Q(taken_by=user.get_username(), closed_at=None)
    return follow_ups.filter(Q(group__in=own) | Q(group=None) | held_by_user)
