"""The counts behind the uptake screen. `survey.reporting.uptake.counting` has the rules."""

from datetime import date

from django.contrib.postgres.fields import ArrayField
from django.db import models

from inbox.models.base import Bookkeeping


class UptakeChange(Bookkeeping):
    """A survey that must be counted again. Triggers add these rows."""

    survey = models.BigIntegerField()


class UptakeShare(Bookkeeping):
    """What one survey has added to the totals. It has no foreign key, to outlast an erasure."""

    survey = models.BigIntegerField(primary_key=True)
    day = models.DateField(help_text="Of its registration, or on which its time point is due.")
    form = models.BigIntegerField()
    group = models.BigIntegerField()
    plan = models.BigIntegerField(db_default=0)
    timepoint = models.TextField(db_default="")
    is_due = models.BooleanField()
    is_notified = models.BooleanField()
    is_delivered = models.BooleanField()
    is_answered = models.BooleanField()
    band = models.SmallIntegerField(null=True, help_text="Of its time to answer.")


class UptakeTotal(Bookkeeping):
    """The surveys of one day, week or month, or those of one of a plan's time points."""

    ALL = 0  # as a form, a group or a plan
    EVER = ("ever", date(2000, 1, 1))  # the grain and start of a time point's total

    grain = models.TextField()
    start = models.DateField()
    form = models.BigIntegerField()
    group = models.BigIntegerField()
    plan = models.BigIntegerField(db_default=ALL)
    timepoint = models.TextField(db_default="")
    counts = ArrayField(models.IntegerField(), help_text="For each stage, then for each band.")

    class Meta(Bookkeeping.Meta):
        constraints = [
            models.UniqueConstraint(
                name="one_total", fields=["grain", "start", "form", "group", "plan", "timepoint"]
            )
        ]
