"""The screen on which an operator sets the time of a notice, and the banner that leads there."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from inbox.access import audit, permissions
from inbox.console import dashboard
from inbox.console.pages import page
from inbox.phrases import phrase, worded
from survey.console import access, timeline
from survey.lifecycle import send_time
from survey.lifecycle.send_time import Timing
from survey.models import Assignment
from survey.repairs import untimed

MOST_ALIKE = 200  # each is a transaction of its own, within one request


class TimeForm(forms.Form):
    choice = forms.ChoiceField(
        label=gettext_lazy("Send the notice"),
        choices=[
            ("at", gettext_lazy("At the time below")),
            ("now", gettext_lazy("Now")),
            ("never", gettext_lazy("Not at all")),
        ],
        initial="at",
        widget=forms.RadioSelect,
    )
    time = forms.CharField(
        label=gettext_lazy("Day and time"),
        required=False,
        help_text=gettext_lazy("For example, 2027-01-05 09:30."),
    )
    alike = forms.BooleanField(required=False)
    written = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest, written: str, others: int) -> None:
        super().__init__(request.POST or None, initial={"written": written})
        self.fields["alike"].label = ngettext(
            "Do the same for {count} other survey with the same text",
            "Do the same for {count} other surveys with the same text",
            others,
        ).format(count=others)
        if not others:
            del self.fields["alike"]

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        choice, typed = cleaned.get("choice"), cleaned.get("time", "")
        if choice != "at":
            if typed:
                self.add_error("time", _("Clear this, or choose to send at this time."))
            return cleaned | {"due_at": timezone.now() if choice == "now" else None}
        time = send_time.read(typed)
        if time.timing == Timing.UNREADABLE:
            self.add_error("time", _("This {fault}.").format(fault=worded(time.fault)))
        elif time.moment is None or time.moment < timezone.now():
            self.add_error("time", _("Give a time that is still to come, or choose Now."))
        return cleaned | {"due_at": time.moment}


def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, "survey.view_assignment", permissions.MEND, permissions.REVEAL)
    survey = access.survey_or_404(request, pk)
    written = survey.schedule.unread_time
    if written is None:
        return _changed_meanwhile(request, survey)
    alike = Assignment.objects.filter(pk__in=untimed.others_with_same_text(survey.schedule))
    visible = access.surveys_visible_to(request.user, alike).order_by("pk")
    others = list(visible.values_list("pk", flat=True)[:MOST_ALIKE])
    form = TimeForm(request, written, len(others))
    if form.is_valid():
        return _set_times(request, survey, others, form.cleaned_data)

    seen = phrase("a send time as the hospital wrote it")
    audit.record(audit.web_user(request), phrase("reveal"), seen, subjects=[survey.subject])
    title = _("Set the time of survey {number}").format(number=survey.number)
    context = {"form": form, "written": written, "fault": send_time.read(written).fault}
    return page(
        request, "survey/set_time.html", title, **context, **timeline.masked_context(survey.subject)
    )


def _set_times(
    request: HttpRequest, survey: Assignment, others: list[int], chosen: dict[str, Any]
) -> HttpResponse:
    written, due_at, actor = chosen["written"], chosen["due_at"], audit.web_user(request)
    if not untimed.set_time(survey, written, due_at, actor):
        return _changed_meanwhile(request, survey)
    alike = Assignment.objects.filter(pk__in=others if chosen.get("alike") else [])
    count = 1
    for other in alike:
        if untimed.set_time(other, written, due_at, actor):
            count += 1
    if due_at is None:
        done = ngettext("{count} survey gets no notice.", "{count} surveys get no notice.", count)
    else:
        done = ngettext(
            "The time of {count} survey is set.", "The times of {count} surveys are set.", count
        )
    messages.success(request, done.format(count=count))
    return redirect("admin:timeline", survey.subject)


def _changed_meanwhile(request: HttpRequest, survey: Assignment) -> HttpResponse:
    words = _("Nothing was changed. The survey has been resent, closed or given a time since.")
    messages.warning(request, words)
    return redirect("admin:timeline", survey.subject)


def banners() -> Iterator[dashboard.Banner]:
    if count := untimed.waiting().count():
        words = ngettext(
            "{notices} notice is not sent, because its time could not be read. Set the time",
            "{notices} notices are not sent, because their times could not be read. Set the times",
            count,
        )
        url = reverse("admin:survey_assignment_changelist", query={"standing": "NO_TIME"})
        yield dashboard.Banner("bad", words.format(notices=f"{count:,}"), url)
