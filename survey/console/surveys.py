"""The admin of registered surveys."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from inbox.access import audit, permissions
from inbox.console import wording
from inbox.console.lists import ReadOnlyList
from inbox.console.pages import form_page
from inbox.phrases import phrase
from survey import responses
from survey.console import access
from survey.console.masks import mask
from survey.models import Assignment, Task
from survey.notices import scheduling
from survey.repairs import untimed

NOTHING_TO_VOID = gettext_lazy("This survey has no response to void.")
ANSWERED_ANEW = gettext_lazy(
    "Nothing was voided. The response that you saw is void already, and the patient has answered "
    "again since."
)


class VoidForm(forms.Form):
    response = forms.IntegerField(min_value=1, widget=forms.HiddenInput)
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        max_length=500,
        help_text=gettext_lazy(
            "The response stops counting, every link sent so far is revoked, and the hospital is "
            "told ANSWER_VOIDED. If her mobile number has changed since, the new one is "
            "notified. Else the hospital can send the survey again."
        ),
    )


class StateFilter(admin.SimpleListFilter):
    title = gettext_lazy("standing")
    parameter_name = "standing"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [
            *Task.Status.choices,
            ("EXPIRED", pgettext("survey", "Expired")),
            ("WAITING", _("Notice due, not sent")),
            ("NO_TIME", _("Notice without a time")),
            ("NO_NUMBER", _("Open, with no mobile number")),
        ]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        is_open = queryset.filter(task__status=Task.Status.OPEN)
        match self.value():
            case None:
                return queryset
            case "OPEN":
                return is_open.filter(task__expires_at__gt=timezone.now())
            case "NO_NUMBER":
                return is_open.filter(task__expires_at__gt=timezone.now(), recipient__phone=None)
            case "NO_TIME":
                return queryset.filter(schedule__in=untimed.waiting())
            case "EXPIRED":
                return is_open.filter(task__expires_at__lte=timezone.now())
            case "WAITING":
                return queryset.filter(schedule__in=scheduling.unsent())
        return queryset.filter(task__status=self.value())


@admin.register(Assignment)
class SurveyAdmin(ReadOnlyList):
    list_display = ["survey", "form", "patient", "state", "registered_at", "notice_due"]
    list_filter = [StateFilter, "form"]
    list_select_related = ["form", "task", "schedule", "recipient"]
    change_list_template = "survey/survey_list.html"

    def get_queryset(self, request: HttpRequest) -> Any:
        return access.surveys_visible_to(request.user, super().get_queryset(request))

    @admin.display(description=gettext_lazy("Survey number"))
    def survey(self, survey: Assignment) -> str:
        return f"{survey.number} {survey.timepoint}".rstrip()

    @admin.display(description=gettext_lazy("Patient"))
    def patient(self, survey: Assignment) -> str:
        return mask(survey.recipient.name, first=1)

    @admin.display(description=gettext_lazy("Standing"))
    def state(self, survey: Assignment) -> str:
        return survey.state_in_words

    @admin.display(description=gettext_lazy("Notice due"))
    def notice_due(self, survey: Assignment) -> Any:
        return _("Needs a time") if survey.schedule.awaits_time else survey.schedule.due_at

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        permissions.require(request, "survey.view_assignment")
        pk = int(object_id) if object_id.isdecimal() else 0
        return redirect("admin:timeline", get_object_or_404(Assignment, pk=pk).subject)

    def get_urls(self) -> list[URLPattern]:
        void = self.admin_site.admin_view(self.void)
        return [path("<int:pk>/void/", void, name="void_response"), *super().get_urls()]

    def void(self, request: HttpRequest, pk: int) -> HttpResponse:
        permissions.require(request, "survey.void_response")
        survey = access.survey_or_404(request, pk)
        current = survey.responses.defer("content").filter(voided_at=None).first()
        form = VoidForm(request.POST or None, initial={"response": current.pk if current else None})
        if form.is_valid():
            _void(request, survey, form.cleaned_data["response"], form.cleaned_data["reason"])
        elif current is None:
            messages.warning(request, NOTHING_TO_VOID)
        elif form.is_bound and form["response"].value() != str(current.pk):
            messages.warning(request, ANSWERED_ANEW)
        else:
            title = _("Void the response of {time} to {number}").format(
                time=wording.format_time(current.submitted_at), number=survey.number
            )
            return form_page(request, title, form, _("Void"))
        return redirect("admin:timeline", survey.subject)


@transaction.atomic
def _void(request: HttpRequest, survey: Assignment, response_id: int, reason: str) -> None:
    was_voided = responses.void(survey, response_id)
    latest = survey.responses.defer("content").order_by("pk").last()
    if latest is None:
        messages.warning(request, NOTHING_TO_VOID)
    elif was_voided:
        time = f"{timezone.localtime(latest.submitted_at):%Y-%m-%d %H:%M}"
        actor, which = audit.web_user(request), phrase("the response of {time}", time=time)
        audit.record(actor, phrase("void response"), which, reason, subjects=[survey.subject])
        messages.success(request, _("Voided the response of {time}.").format(time=time))
    elif latest.voided_at is None:
        messages.warning(request, ANSWERED_ANEW)
    else:
        time = wording.format_time(latest.voided_at)
        messages.info(request, _("It was voided already, at {time}.").format(time=time))
