"""What a department looks at on its next working day. `survey.review` has the rules."""

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from inbox.crypto.fields import Sealed
from inbox.models import Delivery
from inbox.models.base import Bookkeeping
from survey.models.catalogue import Group
from survey.models.registration import Assignment
from survey.models.response import Response


class ReviewQuerySet(models.QuerySet["Review"]):
    def open(self) -> "ReviewQuerySet":
        return self.filter(closed_at=None)


class Review(Bookkeeping):
    """Answers that meet a review mark, a patient's own words, or a time point that was missed."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="reviews")
    response = models.ForeignKey(
        Response, models.CASCADE, null=True, help_text="Empty if the answers were not stored."
    )
    missed_at = models.DateTimeField(null=True, help_text="When the missed window ended.")
    content = Sealed(null=True, help_text="The marks that were met and the words, until wiped.")
    opened_at = models.DateTimeField(db_default=Now())

    closed_at = models.DateTimeField(null=True)
    closed_by = models.TextField(default="")
    note = Sealed(null=True, help_text="What was done, until wiped.")

    objects = ReviewQuerySet.as_manager()

    class Meta(Bookkeeping.Meta):
        indexes = [
            models.Index(name="review_open", fields=["opened_at"], condition=Q(closed_at=None))
        ]


class Digest(Delivery):
    """One channel's alert, on one working day, about a department's reviews."""

    group = models.ForeignKey(Group, models.CASCADE, related_name="+")
    day = models.DateField()
    is_sent = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="one_digest_a_day", fields=["day", "group", "channel"])
        ]
