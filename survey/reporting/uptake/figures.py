"""The totals, read for one screen."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from survey.models import UptakeTotal
from survey.reporting.uptake import bands
from survey.reporting.uptake.counting import STAGES, WIDTH

ALL = UptakeTotal.ALL


@dataclass(frozen=True)
class Figures:
    stages: dict[str, int]
    median_seconds: float | None

    @classmethod
    def summed(cls, totals: list[list[int]]) -> "Figures":
        counts = [sum(place) for place in zip([0] * WIDTH, *totals, strict=True)]
        stages = dict(zip(STAGES, counts, strict=False))
        return cls(stages, bands.median_seconds(counts[len(STAGES) :]))


@dataclass(frozen=True)
class Uptake:
    whole: Figures
    by_period: dict[date, Figures]
    by_form: dict[int, Figures]
    by_group: dict[int, Figures]


def of(grain: str, starts: list[date], form: int = ALL, group: int = ALL) -> Uptake:
    totals = UptakeTotal.objects.filter(grain=grain, start__in=starts)

    def by(column: str, **which: int) -> dict:
        found = defaultdict(list)
        for key, counts in totals.filter(**which).values_list(column, "counts"):
            found[key].append(counts)
        return {key: Figures.summed(each) for key, each in found.items()}

    nothing = Figures.summed([])
    return Uptake(
        whole=by("grain", form=form, group=group).get(grain, nothing),
        by_period=dict.fromkeys(starts, nothing) | by("start", form=form, group=group),
        by_form=by("form", group=group, **({"form": form} if form else {"form__gt": ALL})),
        by_group=by("group", form=form, **({"group": group} if group else {"group__gt": ALL})),
    )
