"""The screen "Wrong patient". It is the adapter's, which knows how the hospital pads a number."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from inbox.access import audit, permissions
from inbox.console.confirmation import IDS_IN_AN_ADDRESS
from inbox.console.pages import ReasonForm, page
from inbox.models import Message
from inbox.phrases import worded
from legacy_adapter.console import typed_numbers
from legacy_adapter.console.correction_forms import HospitalField
from survey.console import access, timeline
from survey.lifecycle import events
from survey.models import Assignment, Task, hashes
from survey.notices import phone_numbers
from survey.repairs import reassignment

DONE = gettext_lazy(
    "The survey is now registered for the patient that you gave. Every earlier link is revoked."
)
DONE_ALREADY = gettext_lazy(
    "The survey was taken from that patient already. Nothing more was done."
)
RESULT_FIRST = gettext_lazy("Nothing was done: requeue or dismiss the failed result first.")
CHANGED = gettext_lazy(
    "Nothing was done: the survey has changed since you saw it. Look at it again."
)


class PatientForm(ReasonForm):
    shown = forms.CharField(widget=forms.HiddenInput)
    notify = forms.TypedChoiceField(
        label=gettext_lazy("Send her a notice"),
        choices=[
            ("yes", gettext_lazy("Yes")),
            ("no", gettext_lazy("No; the hospital can send the survey again later")),
        ],
        coerce="yes".__eq__,
        widget=forms.RadioSelect,
    )

    def __init__(self, data: Any, shown: str) -> None:
        super().__init__(data, initial={"shown": shown})
        self.fields["patno"] = HospitalField("patno", _("The right patient's number."))
        self.fields["patNm"] = HospitalField("patNm", _("Her name, if you know it."))
        self.fields["mblNo"] = HospitalField("mblNo", _("Her mobile number. A notice needs it."))
        self.order_fields(["patno", "patNm", "mblNo", "notify"])

    def clean(self) -> None:
        typed_numbers.stop_on_doubt(self)
        if self.cleaned_data.get("notify") and self.cleaned_data.get("mblNo") == "":
            self.add_error("mblNo", _("A notice needs her mobile number."))


def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND, permissions.REVEAL)
    survey = access.survey_or_404(request, pk)
    subject = hashes.subject(survey.number)
    form = PatientForm(request.POST or None, reassignment.fingerprint(survey))
    try:
        if survey.subject != subject:
            raise reassignment.Changed
        dead_result = Message.objects.dead().filter(topic=events.TOPIC, subject=subject).first()
        if dead_result and form.is_bound:
            form.add_error(None, RESULT_FIRST)
        if not (form.is_valid() and _reassign(request, survey, form)):
            return page(
                request,
                "hospital/wrong_patient.html",
                _("Give survey {number} to another patient").format(number=survey.number),
                form=form,
                subject=subject,
                dead_result=dead_result,
                **timeline.masked(subject),
            )
    except reassignment.Changed:
        is_done = Task.objects.filter(pk=pk, status=Task.Status.WITHDRAWN).exists()
        messages.warning(request, DONE_ALREADY if is_done else CHANGED)
    return redirect("admin:timeline", subject)


def _reassign(request: HttpRequest, survey: Assignment, form: PatientForm) -> bool:
    given = form.cleaned_data
    phone = phone_numbers.mobile_number(given["mblNo"]) or ""
    patient = reassignment.Patient(given["patno"], given["patNm"], phone, given["notify"])
    actor = audit.web_user(request)
    try:
        hers = reassignment.reassign(survey, given["shown"], patient, actor, given["reason"])
    except reassignment.Refused as why:
        form.add_error(None, worded(str(why)))
        return False
    messages.success(request, DONE)
    if hers:
        query = urlencode({"id": hers[:IDS_IN_AN_ADDRESS]}, doseq=True)
        url = f"{reverse('admin:act', args=['requeue'])}?{query}"
        text = ngettext(
            '{count} message about it had failed for her. <a href="{url}">Requeue it</a>',
            '{count} messages about it had failed for her. <a href="{url}">Requeue them</a>',
            len(hers),
        )
        messages.warning(request, format_html(text, count=len(hers), url=url))
    return True


admin.site.add_screen("wrong_patient", "wrong-patient/<int:pk>/", show)  # type: ignore[attr-defined]
