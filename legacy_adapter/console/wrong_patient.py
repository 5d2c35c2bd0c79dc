"""The screen "Wrong patient", which gives a survey to the patient whom it was meant for."""

from typing import Any

from django import forms
from django.contrib import messages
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
from legacy_adapter.console.correction_forms import HospitalField, check_leading_zeros
from survey.console import access, timeline
from survey.lifecycle import events
from survey.models import Assignment, Task, hashes
from survey.notices import phone_numbers
from survey.repairs import reassignment


class PatientForm(ReasonForm):
    shown = forms.CharField(widget=forms.HiddenInput)
    notify = forms.ChoiceField(
        label=gettext_lazy("Send her a notice"),
        choices=[
            ("yes", gettext_lazy("Yes")),
            ("no", gettext_lazy("No; the hospital can send the survey again later")),
        ],
        widget=forms.RadioSelect,
    )

    def __init__(self, data: Any, shown: str) -> None:
        super().__init__(data, initial={"shown": shown})
        self.fields["patno"] = HospitalField("patno", _("The right patient's number."))
        self.fields["patNm"] = HospitalField("patNm", _("Her name, if you know it."))
        self.fields["mblNo"] = HospitalField("mblNo", _("Her mobile number. A notice needs it."))
        self.order_fields(["patno", "patNm", "mblNo", "notify"])

    def clean(self) -> None:
        check_leading_zeros(self)
        if self.cleaned_data.get("notify") == "yes" and self.cleaned_data.get("mblNo") == "":
            self.add_error("mblNo", _("A notice needs her mobile number."))


def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND, permissions.REVEAL)
    survey = access.survey_or_404(request, pk)
    subject = hashes.subject(survey.number)
    form = PatientForm(request.POST or None, reassignment.fingerprint(survey))
    if survey.subject != subject:  # it is withdrawn
        return _turn_back(request, pk, subject)
    dead_result = Message.objects.dead().filter(topic=events.TOPIC, subject=subject).first()
    if dead_result and form.is_bound:
        form.add_error(None, _("Nothing was done: requeue or dismiss the failed result first."))
    if form.is_valid():
        try:
            _reassign(request, survey, form.cleaned_data)
            return redirect("admin:timeline", subject)
        except reassignment.Changed:
            return _turn_back(request, pk, subject)
        except reassignment.Refused as why:
            form.add_error(None, worded(str(why)))
    title = _("Give survey {number} to another patient").format(number=survey.number)
    context: dict[str, Any] = {"form": form, "subject": subject, "dead_result": dead_result}
    context |= timeline.masked_context(subject)
    return page(request, "hospital/wrong_patient.html", title, **context)


def _turn_back(request: HttpRequest, pk: int, subject: str) -> HttpResponse:
    if Task.objects.filter(pk=pk, status=Task.Status.WITHDRAWN).exists():
        words = _("The survey was taken from that patient already. Nothing more was done.")
    else:
        words = _("Nothing was done: the survey has changed since you saw it. Look at it again.")
    messages.warning(request, words)
    return redirect("admin:timeline", subject)


def _reassign(request: HttpRequest, survey: Assignment, given: dict[str, Any]) -> None:
    phone = phone_numbers.mobile_number(given["mblNo"]) or ""
    patient = reassignment.Patient(given["patno"], given["patNm"], phone, given["notify"] == "yes")
    actor = audit.web_user(request)
    failed_ids = reassignment.reassign(survey, given["shown"], patient, actor, given["reason"])
    done = _(
        "The survey is now registered for the patient that you gave. Every earlier link is revoked."
    )
    messages.success(request, done)
    if failed_ids:
        query = urlencode({"id": failed_ids[:IDS_IN_AN_ADDRESS]}, doseq=True)
        url = f"{reverse('admin:act', args=['requeue'])}?{query}"
        text = ngettext(
            '{count} message about it had failed for her. <a href="{url}">Requeue it</a>',
            '{count} messages about it had failed for her. <a href="{url}">Requeue them</a>',
            len(failed_ids),
        )
        messages.warning(request, format_html(text, count=len(failed_ids), url=url))
