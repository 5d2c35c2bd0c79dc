"""The dashboard's chart, as the geometry of an SVG."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from inbox import topics
from inbox.ledger import counts
from inbox.models import Box

SERIES = ("accepted", "completed", "failed")
RANGES = {"2h": counts.PERIOD, "24h": timedelta(hours=1)}
STEPS = 24
LEFT, STEP_WIDTH, BAR_WIDTH, BASE, HEIGHT = 50, 36, 10, 130, 120


@dataclass(frozen=True)
class Bar:
    series: str
    rows: int
    at: datetime
    x: int
    y: int
    height: int


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    ticks: list[tuple[int, datetime]]
    peak: int
    totals: dict[str, int]
    start: datetime


def of_the_inbox(step: timedelta) -> Chart:
    now = timezone.now()
    start = now - timedelta(seconds=now.timestamp() % step.total_seconds()) - (STEPS - 1) * step
    start = (start + timedelta(milliseconds=1)).replace(microsecond=0)
    flow = counts.flow(topics.names_in(Box.INBOX), start, step)
    peak = max((rows for series in flow.values() for rows in series.values()), default=0)

    def bar(position: int, place: int, series: str) -> Bar:
        rows = flow[position][series]
        height = max(2, round(HEIGHT * rows / peak))
        x = LEFT + position * STEP_WIDTH + place * BAR_WIDTH
        return Bar(series, rows, start + position * step, x, BASE - height, height)

    bars = [
        bar(position, place, series)
        for position in range(STEPS)
        for place, series in enumerate(SERIES)
        if flow[position][series]
    ]
    return Chart(
        bars,
        ticks=[(LEFT + n * STEP_WIDTH, start + n * step) for n in range(2, STEPS, 3)],
        peak=peak,
        totals={name: sum(bar.rows for bar in bars if bar.series == name) for name in SERIES},
        start=start,
    )
