"""The screen on which staff record a patient's decline, or lift it."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console.pages import ReasonForm, form_page
from inbox.phrases import worded
from survey.console import access
from survey.patients import declines
from survey.patients.declines import Addressee, Scope

PERMISSION = "survey.record_decline"


class DeclineForm(ReasonForm):
    field_order = ["choice"]

    choice = forms.ChoiceField(label=gettext_lazy("The patient"), widget=forms.RadioSelect)

    def __init__(self, data: Any, offered: list[str]) -> None:
        super().__init__(data)
        words = {
            "decline_survey": _("Declines this survey"),
            "lift_survey": _("No longer declines this survey"),
            "decline_all": _("Declines all notices"),
            "lift_all": _("Wants notices again"),
        }
        choices = [(each, words[each]) for each in offered]
        self.fields["choice"].choices = choices  # type: ignore[attr-defined]

    def save(self, request: HttpRequest, addressee: Addressee) -> None:
        act, scope = declines.CHOICES[self.cleaned_data["choice"]]
        actor, reason = audit.web_user(request), self.cleaned_data["reason"]
        is_new = act(scope, addressee, actor, reason)
        words = _recorded(scope, is_new) if act is declines.record else _lifted(scope, is_new)
        messages.add_message(request, messages.SUCCESS if is_new else messages.WARNING, words)


def _recorded(scope: Scope, is_new: bool) -> str:
    words = _("She has declined {scope}.") if is_new else _("She has declined {scope} already.")
    return words.format(scope=worded(scope.words))


def _lifted(scope: Scope, is_new: bool) -> str:
    if is_new:
        words = _(
            "She no longer declines {scope}. Notices that were skipped are not made up for; the "
            "hospital can send them again."
        )
    else:
        words = _("Nothing was changed: no decline of {scope} stands for her.")
    return words.format(scope=worded(scope.words))


def of_survey(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, PERMISSION)
    survey = access.survey_or_404(request, pk)
    form = DeclineForm(request.POST, list(declines.CHOICES))
    if form.is_valid():
        form.save(request, Addressee.of_survey(survey))
        return redirect("admin:timeline", survey.subject)
    refusals, offered = declines.of_survey(survey), []
    for choice, (act, scope) in declines.CHOICES.items():
        # A link's decline holds only for its number, so her own can be recorded beside it.
        can_record, can_lift = scope not in refusals.by_staff, scope in refusals.declined
        if can_record if act is declines.record else can_lift:
            offered.append(choice)
    title = _("Declines of the patient of survey {number}").format(number=survey.number)
    return form_page(request, title, DeclineForm(request.POST or None, offered), _("Save"))


admin.site.add_screen("declines_of_survey", "declines/<int:pk>/", of_survey)  # type: ignore[attr-defined]
