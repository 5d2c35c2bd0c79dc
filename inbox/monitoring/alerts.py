"""One alert at a condition's onset and one at its end, through the outbox and Apprise."""

import json
from datetime import timedelta
from functools import cache, partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from inbox import ledger
from inbox.models import Alarm, Box
from inbox.monitoring import alert_conditions
from inbox.outbound import channels
from inbox.outbound.service import Service
from inbox.phrases import for_alerts, phrase
from inbox.topics import Envelope, Topic


@cache
def service() -> Service:
    """Made on demand, so that an install without alerts shows no breaker for them."""
    return Service(alert_conditions.OWN_TOPIC, phrase("The alert channels"))


def watch() -> None:
    if not settings.ENV.ALERT_URLS:
        return
    now = timezone.now()
    # A breaker that closes and opens again at once has not recovered.
    calm_since = now - timedelta(seconds=2 * settings.ENV.INBOX_SWEEP_SECONDS)
    with transaction.atomic():
        ledger.lock("alarms")  # two beats must not both alert
        known = set(Alarm.objects.values_list("key", flat=True))
        for condition in alert_conditions.present(known):
            title = for_alerts(condition.title)
            Alarm(condition.key, title, condition.link, seen_at=now).save()
            if condition.key not in known:
                _queue("failure", title, condition.detail, condition.link)
        for alarm in Alarm.objects.filter(seen_at__lt=calm_since):
            title = for_alerts(phrase("Recovered: {title}", title=alarm.title))
            _queue("success", title, phrase("This is over."), alarm.link)
            alarm.delete()


def _queue(kind: str, title: str, detail: str, link: str) -> None:
    body = f"{for_alerts(detail)}\n{link}"
    payload = json.dumps(channels.alert(kind, title, body)).encode()
    for subject in sorted(channels.by_subject(settings.ENV.ALERT_URLS)):
        ledger.add(Envelope(TOPIC.name, subject, payload, {"title": title}))


def _deliver(envelope: Envelope) -> None:
    # Unless it has left ALERT_URLS.
    if url := channels.by_subject(settings.ENV.ALERT_URLS).get(envelope.subject):
        notify = partial(channels.notify, url, json.loads(envelope.payload))
        service().call("notify", envelope.subject, notify, repeatable=False)


TOPIC = Topic(
    alert_conditions.OWN_TOPIC,
    phrase("Alerts"),
    Box.OUTBOX,
    _deliver,
    describe=lambda reference: _("Alert: {title}").format(title=reference["title"]),
    slots=lambda env: 1 if env.ALERT_URLS else 0,
)
