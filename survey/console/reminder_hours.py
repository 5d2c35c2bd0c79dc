"""A form's own reminder hours, as an operator types them."""

from contextlib import suppress
from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from survey.notices.reminder_times import LONGEST_HOURS

NONE = "none"


class ReminderHoursField(forms.Field):
    def __init__(self) -> None:
        help_text = gettext_lazy(
            "Hours after the first notice, as in 48, 120; or “{none}”. Empty follows "
            "REMINDER_HOURS. Surveys that were notified with none set stay without reminders."
        )
        super().__init__(
            label=gettext_lazy("Reminder hours"),
            required=False,
            help_text=format_lazy(help_text, none=NONE),
        )

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list):
            return ", ".join(f"{hours:.10g}" for hours in value) or NONE
        return value

    def to_python(self, value: Any) -> list[float] | None:
        items = (value or "").replace(",", " ").replace(";", " ").lower().split()
        if not items:
            return None
        if items == [NONE]:
            return []
        with suppress(ValueError):
            hours = sorted({float(item) for item in items})
            if all(0 < each <= LONGEST_HOURS for each in hours):
                return hours
        advice = _("Give numbers of hours, above 0 and up to {most}, such as 48, 120.")
        raise forms.ValidationError(advice.format(most=LONGEST_HOURS))
