"""The screen that records a decline by patient number, for a patient who may have no survey."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from inbox.access import permissions
from inbox.console.pages import form_page
from legacy_adapter.console.correction_forms import HospitalField, check_leading_zeros
from survey.console import access
from survey.console.declining import PERMISSION, DeclineForm
from survey.models import GuestAccount
from survey.patients import identity
from survey.patients.declines import Addressee


class NumberForm(DeclineForm):
    def __init__(self, data: Any) -> None:
        super().__init__(data, ["decline_all", "lift_all"])
        meaning = _("Her patient number, with its leading zeros.")
        self.fields["patno"] = HospitalField("patno", meaning)
        self.order_fields(["patno"])

    def clean(self) -> None:
        check_leading_zeros(self)


def by_number(request: HttpRequest) -> HttpResponse:
    permissions.require(request, PERMISSION)
    form = NumberForm(request.POST or None)
    if form.is_valid():
        number = form.cleaned_data["patno"]
        account = identity.find_accounts([number])[number]
        if not access.is_only_elsewhere(request, account.patient_key):
            return _save(request, form, account)
        words = _("Her surveys are all another department's. Search for her, and open one of them.")
        form.add_error("patno", words)
    return form_page(request, _("Record or lift a decline"), form, _("Save"))


def _save(request: HttpRequest, form: NumberForm, account: GuestAccount) -> HttpResponse:
    form.save(request, Addressee.of(account))
    if account.pk is None:
        words = _(
            "No survey is registered under that number. If one should be, check its leading zeros."
        )
        messages.warning(request, words)
    return redirect("admin:declines")
