"""Alerts to the channels of ALERT_URLS. Each waits in a row until its channel takes it."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.utils import timezone

from inbox.alerts import channels
from inbox.alerts.channels import Alert, Channel
from inbox.alerts.sender import Batch
from inbox.models import TechnicalAlert

KEPT_DAYS = 7  # for a channel that stays down, or that has left the setting
# A silent channel may be passing each try on, and nobody can stop these alerts by taking them on.
LONGEST_SILENT_WAIT = timedelta(minutes=15)


def all_channels() -> list[Channel]:
    return channels.from_setting("ALERT_URLS", settings.ENV.ALERT_URLS)


def queue(condition: str, alert: Alert) -> None:
    TechnicalAlert.objects.bulk_create(
        TechnicalAlert(channel=channel.key, condition=condition, alert=alert._asdict())
        for channel in all_channels()
    )


def due() -> Iterator[Batch]:
    """Find each channel's oldest alert. A refused alert holds back no other condition's."""
    earlier = TechnicalAlert.objects.filter(
        channel=OuterRef("channel"), condition=OuterRef("condition"), pk__lt=OuterRef("pk")
    )
    ready = TechnicalAlert.objects.filter(
        ~Exists(earlier), due_at__lte=Now(), held_until__lte=Now()
    )
    longest_wait = timedelta(seconds=settings.ENV.BREAKER_OPEN_SECONDS)
    for channel in all_channels():
        if oldest := ready.filter(channel=channel.key).order_by("due_at", "pk").first():
            row = TechnicalAlert.objects.filter(pk=oldest.pk)
            # Waiting as long as it has been failing doubles the wait each time.
            failing_for = timezone.now() - (oldest.trying_since or timezone.now())
            silent_wait = max(longest_wait, min(failing_for, LONGEST_SILENT_WAIT))
            yield Batch(channel, Alert(**oldest.alert), row, row.delete, longest_wait, silent_wait)
