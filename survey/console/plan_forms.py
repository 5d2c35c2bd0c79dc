"""The fields of the screen on which a plan is made."""

import hashlib
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.console.pages import day_field
from inbox.phrases import phrase, worded
from survey.lifecycle.send_time import YEARS
from survey.models import Form, Plan
from survey.models.catalogue import CODE_LENGTH, TITLE_LENGTH
from survey.plans import editing, rows
from survey.plans.editing import Proposal

SPARE_ROWS = 3
LABELS = {
    "timepoint": gettext_lazy("Time point"),
    "formCd": gettext_lazy("Form"),
    "after": gettext_lazy("After the event"),
    "validDays": gettext_lazy("Open for (days)"),
    "every": gettext_lazy("Repeat every"),
    "until": gettext_lazy("Repeat until"),
}


class PlanForm(forms.Form):
    """A plan and its rows. The page always has spare rows, and a row that is left empty is none."""

    code = forms.CharField(
        label=gettext_lazy("Code"),
        max_length=CODE_LENGTH,
        help_text=gettext_lazy("The hospital's system sends it as formCd."),
    )
    title = forms.CharField(label=gettext_lazy("Title"), max_length=TITLE_LENGTH)
    event_name = forms.CharField(
        label=gettext_lazy("The event"),
        max_length=TITLE_LENGTH,
        required=False,
        help_text=gettext_lazy("What the charts call it, as in “Operation”."),
    )
    example = day_field(label=gettext_lazy("Preview the calendar for an event on"))

    def __init__(self, data: QueryDict | None, plan: Plan | None, code: str = "") -> None:
        self._plan = plan
        points = plan.time_points.select_related("form") if plan else []
        stored = [rows.cells_of(point) for point in points]
        initial: dict[str, Any] = {"code": code, "example": timezone.localdate()}
        if plan:
            initial |= {"code": plan.code, "title": plan.title, "event_name": plan.event_name}
        for place, cells in enumerate(stored):
            initial |= {f"{column}-{place}": text for column, text in cells.items()}
        super().__init__(data, initial=initial)
        self.fields["code"].disabled = plan is not None

        filled = _count_filled(data) if data else len(stored)
        self._places = range(min(max(filled, 2) + SPARE_ROWS, rows.MOST_ROWS))
        choices = [
            ("", ""),
            *((each.code, f"{each.code}: {each.title}") for each in Form.objects.all()),
        ]
        for place in self._places:
            for column, label in LABELS.items():
                self.fields[f"{column}-{place}"] = _cell_field(column, label, choices)

    def rows(self) -> list[list[forms.BoundField]]:
        return [[self[f"{column}-{place}"] for column in LABELS] for place in self._places]

    def clean_code(self) -> str:
        code: str = self.cleaned_data["code"]
        try:
            editing.check_code(code)
        except editing.BadCode as bad:
            raise forms.ValidationError(_as_sentence(_("Code"), bad.args[0])) from None
        if self._plan is None and Plan.objects.filter(code=code).exists():
            raise forms.ValidationError(_("A plan has this code already."))
        return code

    def clean_example(self) -> Any:
        day = self.cleaned_data["example"] or timezone.localdate()
        if day.year not in YEARS:
            raise forms.ValidationError(_("Check the year, and write it in full."))
        return day

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        typed = {n: {each: given[f"{each}-{n}"] for each in LABELS} for n in self._places}
        filled = {place: cells for place, cells in typed.items() if any(cells.values())}
        if not filled:
            raise forms.ValidationError(_("A plan needs at least one time point."))
        try:
            points = rows.read_all(list(filled.values()))
        except rows.BadRow as bad:
            field = f"{bad.column}-{list(filled)[bad.place]}"
            self.add_error(field, _as_sentence(str(LABELS[bad.column]), bad.fault))
        else:
            self.proposal = Proposal(given["code"], given["title"], given["event_name"], points)

    def fingerprint(self) -> str:
        """A hash of the rows, by which a Save shows that their effect has been seen."""
        cells = [rows.cells_of(point) for point in self.proposal.points]
        return hashlib.sha256(repr(cells).encode()).hexdigest()


def _count_filled(data: QueryDict) -> int:
    """How many rows there are, up to the last that holds anything."""
    places = range(rows.MOST_ROWS)
    return max((n + 1 for n in places if any(data.get(f"{x}-{n}") for x in LABELS)), default=0)


def _cell_field(column: str, label: Any, choices: list[tuple[str, str]]) -> forms.Field:
    if column == "formCd":
        return forms.ChoiceField(label=label, choices=choices, required=False)
    return forms.CharField(label=label, required=False, max_length=CODE_LENGTH)


def _as_sentence(name: str, fault: str) -> str:
    return worded(phrase("{name} {fault}.", name=name, fault=fault))
