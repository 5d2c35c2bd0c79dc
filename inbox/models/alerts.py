"""What the sender of alerts keeps. `inbox.alerts.sender` has the rules."""

from datetime import timedelta

from django.db import models
from django.db.models.functions import Now

from inbox.crypto.fields import Sealed
from inbox.models.base import Bookkeeping

BLIP = timedelta(seconds=10)


class ChannelState(Bookkeeping):
    """How the calls to one channel have gone."""

    key = models.TextField(primary_key=True, help_text="Keyed hash of the channel's URL.")
    delivered_at = models.DateTimeField(null=True, help_text="When a recipient last got an alert.")
    failed_at = models.DateTimeField(null=True, help_text="When a recipient last missed one.")
    failing_since = models.DateTimeField(null=True, help_text="Empty once an alert reaches all.")
    error = Sealed(null=True, help_text="What Apprise said then. It may name a recipient.")

    @property
    def is_in_trouble(self) -> bool:
        """Whether calls have failed for over a blip, or the last reached only some recipients."""
        if self.failing_since is None or self.failed_at is None:
            return False
        reached_only_some = self.failed_at == self.delivered_at
        return reached_only_some or self.failed_at - self.failing_since > BLIP


class Delivery(models.Model):
    """Something that one channel is to be told."""

    channel = models.TextField(help_text="Keyed hash of the channel's URL.")
    due_at = models.DateTimeField(db_default=Now())
    held_until = models.DateTimeField(db_default=Now(), help_text="While a sender is calling.")
    trying_since = models.DateTimeField(null=True, help_text="Empty once the channel has taken it.")

    class Meta:
        abstract = True


class TechnicalAlert(Delivery):
    """An alert for ALERT_URLS. The row is removed once its channel has taken the alert."""

    condition = models.TextField(help_text="A condition's onset and its end are sent in order.")
    alert = Sealed()
    queued_at = models.DateTimeField(db_default=Now())

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"alert {self.pk}"
