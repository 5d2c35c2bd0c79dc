"""A line chart of one score over time, as the geometry that survey/record/chart.html draws."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from survey.questions.answers import Number, number_as_text, plain_number
from survey.questions.marks.thresholds import Span

LEFT, RIGHT, TOP, BOTTOM = 44, 344, 26, 122
MOST_LABELLED = 8  # with more points, only the first and the last show their values
LABEL_WIDTH = 22
SHORTEST_AXIS = timedelta(days=1)


class Value(NamedTuple):
    at: datetime
    number: Number
    wording: Hashable  # a line joins only values that were asked in the same words
    is_marked: bool


class Event(NamedTuple):
    at: datetime
    name: str


class Dot(NamedTuple):
    x: int
    y: int
    value: Value
    text: str
    is_labelled: bool


@dataclass(frozen=True)
class Chart:
    title: str
    dots: list[Dot]
    lines: list[str]  # each as the `points` of an SVG polyline
    events: list[tuple[int, Event]]  # with their x
    lowest: str
    highest: str
    begins_at: datetime
    ends_at: datetime


def draw(title: str, values: Sequence[Value], events: Sequence[Event], span: Span) -> Chart:
    """Lay out the values, which come oldest first. The axis covers the whole scale, if it ends."""
    numbers = [*(value.number for value in values), *filter(math.isfinite, span)]
    lowest, highest = min(numbers), max(numbers)
    if lowest == highest:
        lowest, highest = lowest - 1, highest + 1
    moments = [value.at for value in values] + [event.at for event in events]
    begins_at, ends_at = min(moments), max(moments)

    def x_of(moment: datetime) -> int:
        share = (moment - begins_at) / max(ends_at - begins_at, SHORTEST_AXIS)
        return round(LEFT + share * (RIGHT - LEFT))

    dots: list[Dot] = []
    for place, value in enumerate(values):
        y = round(BOTTOM - (value.number - lowest) / (highest - lowest) * (BOTTOM - TOP))
        is_last, x = place == len(values) - 1, x_of(value.at)
        has_room = not is_last and x_of(values[place + 1].at) - x >= LABEL_WIDTH
        is_labelled = is_last or place == 0 or (has_room and len(values) <= MOST_LABELLED)
        dots.append(Dot(x, y, value, _as_text(value.number), is_labelled))
    runs = groupby(dots, key=lambda dot: dot.value.wording)
    lines = [" ".join(f"{dot.x},{dot.y}" for dot in run) for _, run in runs]
    marked = [(x_of(event.at), event) for event in events]
    return Chart(
        title, dots, lines, marked, _as_text(lowest), _as_text(highest), begins_at, ends_at
    )


def _as_text(number: Number) -> str:
    return number_as_text(plain_number(round(number, 2)))
