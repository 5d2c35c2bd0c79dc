"""The screen "Correct and take in", for a request that was refused for the value of a field."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console.pages import ReasonForm, page
from inbox.phrases import phrase, worded
from inbox.topics import Reading
from legacy_adapter.console import correction_forms, refusal_actions
from legacy_adapter.intake import parsing
from legacy_adapter.intake.message import LegacyMessage
from legacy_adapter.intake.receiving import Reception
from legacy_adapter.models import RefusedRequest, State
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal
from legacy_adapter.repairs.refused import decisions, rereading, since_refusal
from legacy_adapter.repairs.refused.alerting import SCREEN
from legacy_adapter.repairs.refused.rereading import FaultyDispatch
from legacy_adapter.vocabulary import CHOICES, NEVER_REFUSING, REQUIRED, kind_has_field
from survey.models import hashes

MOST_DISPATCHES = 100  # on one screen


class FaultyDispatchForm(forms.Form):
    """Asks for what a dispatch lacks. A value that the hospital gave properly cannot be changed."""

    def __init__(self, data: Any, reception: Reception, dispatch: FaultyDispatch) -> None:
        super().__init__(data, prefix=f"dispatch{dispatch.place}", initial=dispatch.reading)
        self.reception, self.dispatch = reception, dispatch
        self.given: list[tuple[str, str]] = []  # each field's label, and its value
        self.typed: dict[str, str] = {}
        route, kind = reception.route, dispatch.reading.get("msgType", "")
        for name, value in dispatch.reading.items():
            if kind is not None and not kind_has_field(kind, name):  # an unknown kind may need any
                continue
            if _is_at_fault(route, name, value, dispatch.reading):
                self.fields[name] = _field(route, name)
            elif value:
                self.given.append((route.names[name], value))

    def clean(self) -> None:
        if self.cleaned_data.get("patno"):
            correction_forms.check_leading_zeros(self)
        if self.errors:
            return
        self.typed = dict(self.cleaned_data)
        try:
            route, view = self.reception.route, self.reception.view
            parsing.message_at(route, view, self.dispatch.node, self.typed)
        except Refusal as refusal:
            raise forms.ValidationError(worded(refusal.detail)) from None


def correct(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND, permissions.REVEAL)
    row = get_object_or_404(RefusedRequest, pk=pk)
    if row.state != State.WAITING:
        return _turn_back(request, row, str(refusal_actions.ALREADY_SETTLED[State(row.state)]))
    try:
        reception = rereading.read_again(row)
    except rereading.NotTakenIn as why:
        return _turn_back(request, row, worded(str(why)))
    faulty = rereading.faulty_dispatches(reception)
    if not faulty:
        return _turn_back(request, row, _("It has no field that could be corrected here."))
    if len(faulty) > MOST_DISPATCHES:
        words = _("Over {most} of its dispatches are faulty. Mend the profile, or import a file.")
        return _turn_back(request, row, words.format(most=MOST_DISPATCHES))
    return _show_or_take_in(request, row, reception, faulty)


def _show_or_take_in(
    request: HttpRequest, row: RefusedRequest, reception: Reception, faulty: list[FaultyDispatch]
) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    actor = audit.web_user(request)
    dispatches = [FaultyDispatchForm(data, reception, each) for each in faulty]
    reason, cause = ReasonForm(data), ""
    if all(form.is_valid() for form in (*dispatches, reason)):
        corrections = {form.dispatch.place: form.typed for form in dispatches}
        try:
            findings = decisions.take_in(row.pk, actor, reason.cleaned_data["reason"], corrections)
        except decisions.AlreadySettled as settled:
            return _turn_back(request, row, str(refusal_actions.ALREADY_SETTLED[settled.args[0]]))
        except rereading.NotTakenIn as why:
            cause = worded(str(why))
        else:
            refusal_actions.report_taken(request, [findings])
            return redirect(SCREEN)

    numbers = filter(None, (each.reading.get("srvyDrawupNo") for each in faulty))
    note = phrase("To correct it")
    audit.record(actor, phrase("reveal"), row.name, note, subjects=map(hashes.subject, numbers))
    findings = since_refusal.judge(row, rereading.values_in(reception))
    return page(
        request,
        "hospital/correct_refusal.html",
        _("Refused request {id}: correct and take in").format(id=row.pk),
        row=row,
        dispatches=dispatches,
        is_batch=len(findings) > 1,
        forecast=refusal_actions.describe_findings(findings),
        reason=reason,
        cause=cause,
    )


def _is_at_fault(route: Route, name: str, value: str | None, values: Reading) -> bool:
    """Whether a message would be refused for this value, if all its other values were right."""
    if value is None:
        return name not in NEVER_REFUSING or route.fields[name].required
    others: Reading = dict.fromkeys(REQUIRED, "any")
    if name in ("priorPatno", "msgType"):
        others |= {"patno": values.get("patno") or "any", "priorPatno": "another"}
    if name == "priorPatno":
        others["msgType"] = values.get("msgType")
    try:
        LegacyMessage.of(others | {name: value})
    except Refusal:
        return True
    return False


def _field(route: Route, name: str) -> forms.Field:
    field = correction_forms.make_field(name, route.names[name])
    if isinstance(field, forms.ChoiceField):  # the operator chooses, and no default does
        field.choices = [("", ""), *((each, each) for each in CHOICES[name])]
    else:  # what else is required depends on the kind, which `clean` checks
        field.required = route.fields[name].required
    return field


def _turn_back(request: HttpRequest, row: RefusedRequest, why: str) -> HttpResponse:
    messages.warning(request, _("Request {id}: {outcome}").format(id=row.pk, outcome=why))
    return redirect("admin:legacy_adapter_refusedrequest_change", row.pk)
