"""The screens that change a patient's details, and that merge two patients."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from inbox.access import permissions
from inbox.console.pages import ReasonForm
from inbox.phrases import phrase
from legacy_adapter.console.correction_forms import MEANINGS, HospitalField, check_leading_zeros
from legacy_adapter.intake.message import LegacyMessage
from survey.console import access, masks, patient_actions
from survey.models import GuestAccount
from survey.patients import accounts, changes, identity, survey_updates

PERMISSION = "survey.change_patient"
DETAILS = ("patNm", "mblNo", "birthDt")


class DetailsForm(ReasonForm):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for name in DETAILS:
            self.fields[name] = HospitalField(name, str(MEANINGS[name]))
        self.order_fields(DETAILS)

    def clean(self) -> None:
        if not (self.errors or self.typed):
            raise forms.ValidationError(_("Give at least one of her details."))

    @property
    def typed(self) -> dict[str, str | None]:
        return {name: self.cleaned_data[name] for name in DETAILS if self.cleaned_data[name]}


class MergeForm(ReasonForm):
    """Staff send this form twice: the second time, with the other patient in view."""

    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest, account: GuestAccount) -> None:
        super().__init__(request.POST.copy() or None)
        self.request, self.account = request, account
        meaning = _("The patient number that stays, with its leading zeros.")
        self.fields["patno"] = HospitalField("patno", meaning)
        self.order_fields(["patno"])

    def clean(self) -> None:
        check_leading_zeros(self)
        if self.errors:
            return
        if self.cleaned_data["patno"] == self.account.patient_number:
            self.add_error("patno", _("That is her own number."))
        elif access.is_only_elsewhere(self.request, identity.key_of(self.cleaned_data["patno"])):
            self.add_error("patno", _("That patient's surveys are all another department's."))


def change_details(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, PERMISSION)
    account, form = access.patient_or_404(request, pk), DetailsForm(request.POST or None)
    if not form.is_valid():
        consequences = _(
            "A new mobile number revokes the links that went to the old one, and her open surveys "
            "are notified anew. Correct the hospital's record too: its next message counts as "
            "newer."
        )
        return patient_actions.confirmation_page(
            request, account, _("Change her details"), consequences, form
        )
    with transaction.atomic():
        locked = accounts.find_and_lock(account.patient_key)
        details = LegacyMessage(form.typed).details(accounts.Arrivals.at())
        if locked and accounts.update(locked, details):
            survey_updates.update_surveys(locked)
            reason, fields = form.cleaned_data["reason"], ", ".join(form.typed)
            patient_actions.record_in_audit_log(
                request, locked, phrase("change details"), reason, fields
            )
            messages.success(request, _("Her details are changed."))
        else:
            messages.warning(request, _("Nothing was changed: she has those details already."))
    return redirect("admin:patient", pk)


def merge(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, PERMISSION)
    account = access.patient_or_404(request, pk)
    if account.patient_number is None:
        words = _("Retention has wiped her number, so she cannot be merged here.")
        messages.warning(request, words)
        return redirect("admin:patient", pk)
    form, other = MergeForm(request, account), {}
    if form.is_valid():
        number = form.cleaned_data["patno"]
        survivor = identity.find_accounts([number])[number]
        if form.cleaned_data["shown"] == survivor.patient_key:
            return _merge(request, account, number, form.cleaned_data["reason"])
        form.data["shown"] = survivor.patient_key  # type: ignore[index]
        birth_dates = {account.birth_date, survivor.birth_date} - {None}
        other = {
            "facts": masks.masked_details(survivor) if survivor.pk else {},
            "has_other_birth_date": len(birth_dates) > 1,
            "has_died": survivor.has_died,
        }
    consequences = _(
        "The two become one patient, with all their surveys, answers, declines and follow-ups. "
        "Either number then finds her. A merge cannot be undone."
    )
    title = _("Merge her into another patient number")
    return patient_actions.confirmation_page(
        request, account, title, consequences, form, other=other
    )


@transaction.atomic
def _merge(request: HttpRequest, account: GuestAccount, number: str, reason: str) -> HttpResponse:
    merged = changes.merge(number, account.patient_number, accounts.Details())
    if merged is None:  # the patient was erased meanwhile
        raise Http404
    patient_actions.record_in_audit_log(request, merged, phrase("merge patients"), reason)
    messages.success(request, _("The two numbers are now one patient."))
    return redirect("admin:patient", merged.pk)
