"""The dashboard's chart of the inbox."""

from datetime import datetime, timedelta

from django.utils import timezone

from inbox import topics
from inbox.console import bars
from inbox.ledger import counts
from inbox.models import Box
from inbox.phrases import phrase

SERIES = (phrase("accepted"), phrase("completed"), phrase("failed"))
RANGES = {"2h": counts.PERIOD, "24h": timedelta(hours=1)}
STEPS = 24


def of_the_inbox(step: timedelta) -> tuple[bars.Chart, datetime]:
    """With the time at which it starts."""
    now = timezone.now()
    start = now - timedelta(seconds=now.timestamp() % step.total_seconds()) - (STEPS - 1) * step
    start = (start + timedelta(milliseconds=1)).replace(microsecond=0)
    flow = counts.flow(topics.names_in(Box.INBOX), start, step)
    steps = [(f"{timezone.localtime(start + n * step):%H:%M}", flow[n]) for n in range(STEPS)]
    return bars.drawn(SERIES, steps), start
