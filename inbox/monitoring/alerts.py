"""One technical alert at a condition's onset, and one at its end."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.alerts import technical
from inbox.alerts.channels import Alert
from inbox.models import Alarm
from inbox.monitoring import alert_conditions
from inbox.phrases import for_alerts, phrase


def watch() -> None:
    if not settings.ENV.ALERT_URLS:
        return
    now = timezone.now()
    # A breaker that closes and opens again at once has not recovered.
    calm_since = now - timedelta(seconds=2 * settings.ENV.INBOX_SWEEP_SECONDS)
    with transaction.atomic():
        ledger.lock("alarms")  # two beats must not both alert
        known = set(Alarm.objects.values_list("key", flat=True))
        for condition in alert_conditions.find_present(known):
            Alarm(condition.key, for_alerts(condition.title), condition.link, seen_at=now).save()
            if condition.key not in known:
                onset = Alert.worded("failure", condition.title, condition.link, condition.detail)
                technical.queue(condition.key, onset)
        for alarm in Alarm.objects.filter(seen_at__lt=calm_since):
            headline = phrase("Recovered: {title}", title=alarm.title)
            end = Alert.worded("success", headline, alarm.link, phrase("This is over."))
            technical.queue(alarm.key, end)
            alarm.delete()
