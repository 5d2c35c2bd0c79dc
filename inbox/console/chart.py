"""The dashboard's chart of the inbox."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_noop

from inbox import topics
from inbox.console import bars
from inbox.console.wording import list_url
from inbox.ledger import counts
from inbox.models import Box, Message

SERIES = (gettext_noop("accepted"), gettext_noop("completed"), gettext_noop("failed"))
STEP_BY_RANGE = {"2h": counts.PERIOD, "24h": timedelta(hours=1)}
STEPS = 24


def make_context(request: HttpRequest) -> dict[str, Any]:
    chosen_range = "24h" if request.GET.get("range") == "24h" else "2h"
    step = STEP_BY_RANGE[chosen_range]
    now = timezone.now()
    start = now - (now - datetime.fromtimestamp(0, UTC)) % step - (STEPS - 1) * step
    flow = counts.flow(topics.names_in(Box.INBOX), start, step)
    steps = [(f"{timezone.localtime(start + n * step):%H:%M}", flow[n]) for n in range(STEPS)]
    chart, since = bars.draw(SERIES, steps), start.isoformat()
    urls = {
        "accepted": list_url(Box.INBOX, received_at__gte=since),
        "completed": list_url(Box.INBOX, status="COMPLETED", finished_at__gte=since),
    }
    return {
        "chart": chart,
        "range": chosen_range,
        "legend": [(series, chart.totals[series], url) for series, url in urls.items()],
        # The chart counts failures as they happen. Those that were mended since are on no list.
        "still_dead": Message.objects.dead().filter(box=Box.INBOX, finished_at__gte=start).count(),
        "still_dead_url": list_url(Box.INBOX, status="DEAD", finished_at__gte=since),
    }
