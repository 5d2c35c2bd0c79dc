"""Plans, and the patients who are on them. `survey.plans` has the rules."""

from datetime import datetime

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from inbox.crypto.fields import Sealed
from inbox.models.base import Bookkeeping
from survey.models.catalogue import CODE_LENGTH, TITLE_LENGTH, Form


class Plan(models.Model):
    """Time points that are counted from an event. A dispatch names it as it would a form."""

    code = models.CharField(_("code"), max_length=CODE_LENGTH, unique=True)
    title = models.CharField(_("title"), max_length=TITLE_LENGTH)
    event_name = models.CharField(max_length=TITLE_LENGTH, blank=True)
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes of time points.")
    revised_at = models.DateTimeField(db_default=Now())

    class Meta:
        ordering = ["code"]
        verbose_name = _("plan")
        verbose_name_plural = _("plans")
        default_permissions = ("view", "add", "change")

    def __str__(self) -> str:
        return self.code


class TimePoint(Bookkeeping):
    """One row of a plan. Its spans of time are written as in `6w`."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="time_points", db_index=False)
    name = models.TextField()
    form = models.ForeignKey(Form, models.PROTECT, related_name="time_points")
    after = models.TextField()
    valid_days = models.FloatField(null=True, help_text="If empty, the dispatch's terms apply.")
    every = models.TextField(default="")
    until = models.TextField(default="")

    class Meta(Bookkeeping.Meta):
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(name="one_of_a_name", fields=["plan", "name"])]


class Enrolment(Bookkeeping):
    """One dispatch of a plan. Its surveys share a number, and it changes only under their lock."""

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="enrolments", db_index=False)
    first_revision = models.PositiveIntegerField(help_text="The plan's, at the enrolment.")
    revision = models.PositiveIntegerField(help_text="The plan's, when the surveys last followed.")
    event = Sealed(null=True, help_text="The event's time, as in ISO 8601, until wiped.")
    is_event_named = models.BooleanField(help_text="If not, a send time stands in for the event.")
    wants_notices = models.BooleanField()
    is_cancelled = models.BooleanField(default=False)
    enrolled_at = models.DateTimeField(db_default=Now())
    excused_until = models.DateTimeField(
        null=True, help_text="The plan was cancelled or declined until then, so nothing was missed."
    )
    update_at = models.DateTimeField(null=True, help_text="When the clock next changes anything.")

    class Meta(Bookkeeping.Meta):
        indexes = [
            models.Index(name="enrolment_by_revision", fields=["plan", "revision"]),
            models.Index(
                name="enrolment_due", fields=["update_at"], condition=Q(update_at__isnull=False)
            ),
        ]

    @property
    def event_at(self) -> datetime | None:
        return datetime.fromisoformat(self.event) if self.event else None

    def revised_at(self, plan: Plan) -> datetime | None:
        """When the plan last changed, if that was after the enrolment."""
        return plan.revised_at if plan.revision > self.first_revision else None
