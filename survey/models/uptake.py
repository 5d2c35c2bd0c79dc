"""The counts behind the uptake screen. `survey.reporting.uptake.counting` has the rules."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from inbox.models.base import Bookkeeping


class UptakeChange(Bookkeeping):
    """A survey that must be counted again. Triggers add these rows."""

    survey = models.BigIntegerField()


class UptakeShare(Bookkeeping):
    """What one survey has added to the totals. It has no foreign key, to outlast an erasure."""

    survey = models.BigIntegerField(primary_key=True)
    day = models.DateField(help_text="Of its registration.")
    form = models.BigIntegerField()
    group = models.BigIntegerField()
    is_due = models.BooleanField()
    is_notified = models.BooleanField()
    is_delivered = models.BooleanField()
    is_answered = models.BooleanField()
    band = models.SmallIntegerField(null=True, help_text="Of its time to answer.")


class UptakeTotal(Bookkeeping):
    """The surveys that were registered in one day, week or month."""

    ALL = 0  # as a form or a group

    grain = models.TextField()
    start = models.DateField()
    form = models.BigIntegerField()
    group = models.BigIntegerField()
    counts = ArrayField(models.IntegerField(), help_text="For each stage, then for each band.")

    class Meta(Bookkeeping.Meta):
        constraints = [
            models.UniqueConstraint(name="one_total", fields=["grain", "start", "form", "group"])
        ]
