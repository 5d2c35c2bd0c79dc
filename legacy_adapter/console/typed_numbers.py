"""A typed patient number that may have lost its zeros stops its form, until staff confirm it."""

from django import forms
from django.utils.translation import gettext as _

from inbox.phrases import worded
from survey.patients import numbers

TICK = "number_is_right"


def check_leading_zeros(form: forms.Form) -> None:
    """Add an error and a tick to overrule it, if `patno` is in doubt. Call this from `clean`."""
    doubt = numbers.doubt_about(form.cleaned_data.get("patno", ""))
    if not doubt:
        return
    names = list(form.fields)
    form.fields[TICK] = forms.BooleanField(
        label=_("The patient number is right as it is typed"), label_suffix="", required=False
    )
    form.order_fields([*names[: names.index("patno") + 1], TICK])
    if not form[TICK].data:
        words = _(
            "This number may have the wrong leading zeros, and so name another patient. {doubt} "
            "Correct the number, or confirm it below."
        )
        form.add_error("patno", words.format(doubt=worded(doubt)))
