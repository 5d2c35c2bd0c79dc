"""The totals, read for one screen."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from django.db.models import Q

from survey.models import UptakeTotal
from survey.reporting.uptake import bands
from survey.reporting.uptake.counting import STAGES, WIDTH

ALL = UptakeTotal.ALL


@dataclass(frozen=True)
class Figures:
    stages: dict[str, int]
    median_seconds: float | None

    @classmethod
    def add_up(cls, totals: list[list[int]]) -> "Figures":
        counts = [sum(place) for place in zip([0] * WIDTH, *totals, strict=True)]
        stages = dict(zip(STAGES, counts, strict=False))
        return cls(stages, bands.median_seconds(counts[len(STAGES) :]))


@dataclass(frozen=True)
class Uptake:
    overall: Figures
    by_period: dict[date, Figures]
    by_form: dict[int, Figures]
    by_group: dict[int, Figures]


def read(grain: str, starts: list[date], form: int = ALL, group: int = ALL) -> Uptake:
    totals = UptakeTotal.objects.filter(grain=grain, start__in=starts)

    def add_up_by(column: str, which: Q) -> dict:
        found = defaultdict(list)
        for key, counts in totals.filter(which).values_list(column, "counts"):
            found[key].append(counts)
        return {key: Figures.add_up(each) for key, each in found.items()}

    nothing = Figures.add_up([])
    chosen = Q(form=form, group=group)
    each_form = Q(form__gt=ALL) if form == ALL else Q(form=form)
    each_group = Q(group__gt=ALL) if group == ALL else Q(group=group)
    return Uptake(
        overall=add_up_by("grain", chosen).get(grain, nothing),
        by_period=dict.fromkeys(starts, nothing) | add_up_by("start", chosen),
        by_form=add_up_by("form", each_form & Q(group=group)),
        by_group=add_up_by("group", each_group & Q(form=form)),
    )


def read_by_time_point(form: int = ALL, group: int = ALL) -> dict[int, dict[str, Figures]]:
    """Each plan's figures by the names of its time points, over all time."""
    grain, start = UptakeTotal.EVER
    by_plan: dict[int, dict[str, Figures]] = defaultdict(dict)
    for total in UptakeTotal.objects.filter(grain=grain, start=start, form=form, group=group):
        by_plan[total.plan][total.timepoint] = Figures.add_up([total.counts])
    return dict(by_plan)
