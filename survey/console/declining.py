"""The screen on which staff record a patient's decline, or lift it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console.pages import ReasonForm, form_page
from inbox.phrases import worded
from survey.console import access
from survey.patients import declines
from survey.patients.declines import Addressee, Refusals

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
        if act is declines.record and is_new:
            words = _("She has declined {scope}.")
        elif act is declines.record:
            words = _("She has declined {scope} already.")
        elif is_new:
            words = _(
                "She no longer declines {scope}. Notices that were skipped are not made up for; "
                "the hospital can send them again."
            )
        else:
            words = _("Nothing was changed: no decline of {scope} stands for her.")
        words = words.format(scope=worded(scope.words))
        messages.add_message(request, messages.SUCCESS if is_new else messages.WARNING, words)


def _is_offered(choice: str, refusals: Refusals) -> bool:
    act, scope = declines.CHOICES[choice]
    if act is declines.record:
        return scope not in refusals.by_staff  # a link's decline holds only for its number
    return scope in refusals.declined


def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, PERMISSION)
    survey = access.survey_or_404(request, pk)
    form = DeclineForm(request.POST, list(declines.CHOICES))
    if form.is_valid():
        form.save(request, Addressee.of_survey(survey))
        return redirect("admin:timeline", survey.subject)
    refusals = declines.find_survey_refusals(survey)
    offered = [choice for choice in declines.CHOICES if _is_offered(choice, refusals)]
    title = _("Declines of the patient of survey {number}").format(number=survey.number)
    return form_page(request, title, DeclineForm(request.POST or None, offered), _("Save"))
