from operator import methodcaller

from django.conf import settings
from django.db.models import Exists

from inbox.phrases import phrase
from inbox.retention import Step, days_ago
from legacy_adapter.models import DroppedRequests, Gap, RefusedRequest


def steps() -> list[Step]:
    """A request that still waits loses its content, but stays listed until it is dismissed."""
    env, rows = settings.ENV, RefusedRequest.objects
    settled_before = days_ago(env.RETENTION_PAYLOAD_DAYS)
    old = rows.filter(last_at__lt=days_ago(env.RETENTION_MESSAGE_DAYS)).exclude(gap=Gap.WIPED)
    counts = DroppedRequests.objects.filter(~Exists(rows.waiting()), last_at__lt=settled_before)
    return [
        Step(phrase("refused requests removed"), rows.filter(settled_at__lt=settled_before)),
        Step(phrase("refused requests wiped"), old, methodcaller("wipe")),
        Step(phrase("counts of dropped requests removed"), counts),
    ]
