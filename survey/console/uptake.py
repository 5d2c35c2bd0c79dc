"""The screen that shows how many surveys reach their patients, and how many are answered."""

from datetime import date
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from inbox.access import permissions
from inbox.console import bars
from inbox.console.pages import day_field, page
from survey.models import Form, Group, Plan, UptakeChange
from survey.plans import calendar
from survey.reporting.uptake import figures, periods
from survey.reporting.uptake.counting import STAGES
from survey.reporting.uptake.figures import ALL, Figures

USUAL_GRAIN = "week"
YEARS = range(2000, 3000)
MINUTE, HOUR, DAY = 60, 3600, 86400

FORM, GROUP, EVERY = gettext_lazy("Form"), pgettext_lazy("hospital", "Group"), gettext_lazy("All")
STAGE_LABELS = {
    "registered": gettext_lazy("registered"),
    "due": gettext_lazy("due"),
    "notified": gettext_lazy("notified"),
    "delivered": gettext_lazy("delivered"),
    "answered": gettext_lazy("answered"),
}
GRAINS = {
    "day": pgettext_lazy("period", "day"),
    "week": pgettext_lazy("period", "week"),
    "month": pgettext_lazy("period", "month"),
}


class FilterForm(forms.Form):
    form = forms.ModelChoiceField(Form.objects.all(), label=FORM, empty_label=EVERY, required=False)
    group = forms.ModelChoiceField(
        Group.objects.all(), label=GROUP, empty_label=EVERY, required=False
    )
    grain = forms.ChoiceField(label=pgettext_lazy("period", "By"), choices=GRAINS, required=False)
    until = day_field(label=pgettext_lazy("period", "Until"))

    def clean_until(self) -> date:
        until: date = self.cleaned_data["until"] or timezone.localdate()
        if until.year not in YEARS:
            raise forms.ValidationError(_("Check the year, and write it in full."))
        return until


def show(request: HttpRequest) -> HttpResponse:
    permissions.require(request, "survey.view_assignment")
    choices = FilterForm({"grain": USUAL_GRAIN, **request.GET.dict()})
    found = _figures(choices.cleaned_data) if choices.is_valid() else {}
    found["is_behind"] = UptakeChange.objects.exists()
    return page(request, "survey/uptake.html", _("Uptake"), form=choices, **found)


def _figures(chosen: dict[str, Any]) -> dict[str, Any]:
    grain = chosen["grain"] or USUAL_GRAIN
    starts = periods.up_to(grain, chosen["until"])
    form = chosen["form"].pk if chosen["form"] else ALL
    group = chosen["group"].pk if chosen["group"] else ALL
    uptake = figures.read(grain, starts, form, group)
    long, short = ("%Y-%m", "%Y-%m") if grain == "month" else ("%Y-%m-%d", "%m-%d")
    by_period = uptake.by_period.items()
    return {
        "chart": bars.draw(STAGES, [(f"{at:{short}}", each.stages) for at, each in by_period]),
        "since": starts[0],
        "until": periods.last_day_of(grain, starts[-1]),
        "overall": _row(_("All"), uptake.overall),
        "tables": {
            FORM: _by_code(Form, uptake.by_form),
            GROUP: _by_code(Group, uptake.by_group),
            GRAINS[grain]: _rows({f"{at:{long}}": each for at, each in reversed(by_period)}),
            **_by_time_point(figures.read_by_time_point(form, group)),
        },
    }


def _by_time_point(by_plan: dict[int, dict[str, Figures]]) -> dict[str, list[dict[str, Any]]]:
    tables = {}
    for plan in Plan.objects.filter(pk__in=by_plan):
        names = sorted(by_plan[plan.pk], key=calendar.rank_by_name(plan))
        heading = _("Time point of {plan}, since it began").format(plan=plan)
        tables[heading] = _rows({name: by_plan[plan.pk][name] for name in names})
    return tables


def _by_code(model: type[Form | Group], by_id: dict[int, Figures]) -> list[dict[str, Any]]:
    codes = model.objects.filter(pk__in=by_id).values_list("code", "pk")
    return _rows({code: by_id[pk] for code, pk in codes})


def _rows(named: dict[str, Figures]) -> list[dict[str, Any]]:
    return [_row(name, each) for name, each in named.items() if each.stages["registered"]]


def _row(name: str, counted: Figures) -> dict[str, Any]:
    """Shares are of the surveys that are due, since no patient has been asked the others."""
    due, stages = counted.stages["due"], []
    for code, count in counted.stages.items():
        share = f"{count / due:.0%}" if due and code not in ("registered", "due") else ""
        stages.append({"code": code, "label": STAGE_LABELS[code], "count": count, "share": share})
    return {"name": name, "stages": stages, "median": _describe_roughly(counted.median_seconds)}


def _describe_roughly(seconds: float | None) -> str:
    if seconds is None:
        return _("none")
    if seconds >= 2 * DAY:
        words, number = _("about {number} days"), seconds / DAY
    elif seconds >= HOUR:
        words, number = _("about {number} h"), seconds / HOUR
    elif seconds >= MINUTE:
        words, number = _("about {number} min"), seconds / MINUTE
    else:
        return _("under 1 min")
    two_digits = float(f"{number:.2g}")
    return words.format(number=f"{two_digits:g}")
