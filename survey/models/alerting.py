"""Where urgent alerts go, and what each channel has been told. `survey.alerting` has the rules."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from inbox.crypto.fields import Sealed
from inbox.models import Delivery
from survey.models.catalogue import Group
from survey.models.follow_up import FollowUp

LONGEST_DELAY_MINUTES = 24 * 60


class AlertChannel(models.Model):
    name = models.CharField(
        _("name"), max_length=100, blank=True, help_text=_("Who gets it, as in “Ward 7 pager”.")
    )
    url = Sealed(help_text="An Apprise URL. It may hold a password, so no screen shows it.")
    service = models.TextField(help_text="Apprise's name for the kind of channel.")
    group = models.ForeignKey(
        Group,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="alert_channels",
        verbose_name=_("department"),
    )
    after_minutes = models.FloatField(
        _("after minutes"),
        default=0,
        validators=[MinValueValidator(0), MaxValueValidator(LONGEST_DELAY_MINUTES)],
        help_text=_(
            "0 alerts at once. With more, it is an escalation: it is alerted only if an answer "
            "has needed someone for that long."
        ),
    )

    class Meta:
        ordering = ["group__code", "after_minutes", "pk"]
        verbose_name = _("alert channel")
        verbose_name_plural = _("alert channels")

    def __str__(self) -> str:
        return f"#{self.pk} {self.name or self.service}"


class FollowUpAlert(Delivery):
    """One channel's alerts about one follow-up, until it is taken on, freed or closed."""

    follow_up = models.ForeignKey(FollowUp, models.CASCADE, related_name="alerts", db_index=False)
    sent_at = models.DateTimeField(null=True, help_text="When the channel last took one.")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="one_alert_row_each", fields=["follow_up", "channel"])
        ]
