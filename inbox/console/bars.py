"""A chart of grouped bars, as the geometry that console/bars.html draws."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

LEFT, WIDTH, BASE, HEIGHT = 50, 864, 130, 120
MOST_TICKS = 12


@dataclass(frozen=True)
class Bar:
    series: str
    count: int
    label: str
    x: int
    y: int
    height: int


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    bar_width: int
    ticks: list[tuple[int, str]]
    peak: int
    totals: dict[str, int]


def draw(series: Sequence[str], steps: Sequence[tuple[str, Mapping[str, int]]]) -> Chart:
    """Lay the bars out. Each step has a label, and a count for each of the series."""
    step_width = WIDTH // len(steps)
    bar_width = (step_width - 6) // len(series)
    peak = max(counts[name] for _, counts in steps for name in series)
    bars = []
    for position, (label, counts) in enumerate(steps):
        for place, name in enumerate(series):
            if count := counts[name]:
                x = LEFT + position * step_width + place * bar_width
                height = max(2, round(HEIGHT * count / peak))
                bars.append(Bar(name, count, label, x, BASE - height, height))
    every = math.ceil(len(steps) / MOST_TICKS)
    first = (len(steps) - 1) % every  # so that the last step has a tick
    ticks = [(LEFT + n * step_width, label) for n, (label, _) in enumerate(steps)][first::every]
    totals = {name: sum(counts[name] for _, counts in steps) for name in series}
    return Chart(bars, bar_width - 1, ticks, peak, totals)
