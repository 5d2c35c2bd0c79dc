from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from inbox.models.base import Bookkeeping
from survey.models.registration import Assignment


class Concern(Bookkeeping):
    """A doubt about who holds a survey's link. It is deleted once it is settled."""

    class Kind(models.TextChoices):
        WRONG_NUMBER = "wrong number", _("Whoever has her mobile number said “This is not me”")
        LOCKED = "locked", _("Her page is locked after too many wrong birth dates")
        DOUBTFUL_ANSWER = "doubtful answer", _("An answer came from a number that is not hers now")

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="concerns")
    kind = models.TextField(choices=Kind)
    raised_at = models.DateTimeField(db_default=Now())

    class Meta(Bookkeeping.Meta):
        constraints = [models.UniqueConstraint(name="one_concern", fields=["assignment", "kind"])]
