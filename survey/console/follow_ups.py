"""The worklist of urgent answers, and the page on which staff take on and close a follow-up."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from inbox.access import audit, permissions
from inbox.console import wording
from inbox.console.lists import ReadOnlyList
from inbox.console.pages import page
from inbox.phrases import phrase, worded
from survey import responses
from survey.console import access, patients, timeline
from survey.console.worklist import IN_ORDER, age, describe_state, listed, waiting_elsewhere
from survey.follow_up import handling, opening
from survey.links.helped_links import ENTERERS
from survey.models import FollowUp
from survey.questions.marks.findings import Doubt

FOLLOW_UP = "survey.follow_up"
WHY_UNSTORED = {
    opening.HELD_BACK: gettext_lazy(
        "she pressed Send, and the page asked her to complete something first"
    ),
    opening.NO_CONSENT: gettext_lazy("she pressed Send without a required consent"),
    opening.DRAFT: gettext_lazy("she gave it in a draft, and has not sent it"),
    opening.UNPROVEN: gettext_lazy(
        "her birth date had not been given, so they may be someone else's"
    ),
    "deceased": gettext_lazy("she is recorded as having died, so they may be someone else's"),
    "expired": gettext_lazy("the link had expired"),
    "early": gettext_lazy("the hospital had moved the survey to a later time"),
    "cancelled": gettext_lazy("the hospital had cancelled the survey"),
    "answered": gettext_lazy("the survey had been answered already"),
    "revoked": gettext_lazy("the link had been revoked, so they may be someone else's"),
}
DOUBTS: dict[str, object] = {
    Doubt.DROPPED: gettext_lazy(
        "She gave this answer, but it was dropped: by her other answers, the question does not "
        "apply to her."
    ),
    Doubt.UNREADABLE: gettext_lazy("What she typed for this could not be read, so it might pass."),
    Doubt.FAILED: gettext_lazy("This score failed on her answers, so it might pass."),
    Doubt.BLANKS: gettext_lazy(
        "This score is absent because she left questions blank. With them filled, it might pass."
    ),
}


class ClosingForm(forms.Form):
    outcome = forms.ChoiceField(
        label=pgettext_lazy("follow-up", "Outcome"),
        choices=handling.OUTCOMES,
        widget=forms.RadioSelect,
    )
    note = forms.CharField(
        label=pgettext_lazy("follow-up", "Note"),
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        help_text=gettext_lazy(
            "What was done. It is kept encrypted, and is not sent to the hospital's record."
        ),
    )


@admin.register(FollowUp)
class FollowUpAdmin(ReadOnlyList):
    list_display = ["label", "opened_at", "open_for", "title", "department", "state"]
    ordering = IN_ORDER  # type: ignore[assignment]
    change_list_template = "survey/follow_up_list.html"

    def get_queryset(self, request: HttpRequest) -> Any:
        return listed(request.user)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        elsewhere = waiting_elsewhere(request.user).count()
        return super().changelist_view(request, {"elsewhere": elsewhere})

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(_oldest_elsewhere)
        return [path("elsewhere/", view, name="follow_up_elsewhere"), *super().get_urls()]

    @admin.display(description=gettext_lazy("Follow-up"))
    def label(self, follow_up: FollowUp) -> str:
        return capfirst(worded(str(follow_up)))

    @admin.display(description=pgettext_lazy("follow-up", "Open for"))
    def open_for(self, follow_up: FollowUp) -> str:
        return "" if follow_up.closed_at else age(follow_up)

    @admin.display(description=gettext_lazy("Form"))
    def title(self, follow_up: FollowUp) -> str:
        return follow_up.assignment.form.title if follow_up.assignment else ""

    @admin.display(description=gettext_lazy("Department"))
    def department(self, follow_up: FollowUp) -> str:
        return follow_up.group.code if follow_up.group else ""

    @admin.display(description=gettext_lazy("Standing"))
    def state(self, follow_up: FollowUp) -> str:
        return describe_state(follow_up)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        permissions.require(request, "survey.view_followup")
        follow_up = get_object_or_404(FollowUp, pk=int(object_id) if object_id.isdecimal() else 0)
        access.require_follow_up(request, follow_up)
        closing = ClosingForm(request.POST if "close" in request.POST else None)
        if request.method == "POST":
            permissions.require(request, FOLLOW_UP)
            if "take" in request.POST:
                _take(request, follow_up)
                return redirect(request.path)
            if closing.is_valid() and _close(request, follow_up, **closing.cleaned_data):
                return redirect("admin:index")
            follow_up.refresh_from_db()
        return _show(request, follow_up, closing)


def _oldest_elsewhere(request: HttpRequest) -> HttpResponse:
    if oldest := waiting_elsewhere(request.user).only("pk").order_by("pk").first():
        return redirect("admin:survey_followup_change", oldest.pk)
    return redirect("admin:survey_followup_changelist")


def _holder_on_the_page(request: HttpRequest) -> str:
    """The user who had the follow-up when the posted page was shown."""
    return request.POST.get("instead_of", "").replace("\0", "")


def _take(request: HttpRequest, follow_up: FollowUp) -> None:
    actor = audit.web_user(request)
    if handling.take_on(follow_up, actor, _holder_on_the_page(request)):
        return
    follow_up.refresh_from_db()
    if follow_up.closed_at or follow_up.taken_by != actor.name:
        words = _("You have not taken it on. {standing}.")
        messages.warning(request, format_html(words, standing=describe_state(follow_up)))


def _close(request: HttpRequest, follow_up: FollowUp, outcome: str, note: str) -> bool:
    actor = audit.web_user(request)
    if not handling.close(follow_up, actor, outcome, note, _holder_on_the_page(request)):
        follow_up.refresh_from_db()
        is_second_click = follow_up.closing == {"outcome": outcome, "note": note}
        if not is_second_click:
            messages.warning(request, _why_not_closed(follow_up).format(note=note))
            return False
    messages.success(request, _("Closed follow-up {id}.").format(id=follow_up.pk))
    return True


def _why_not_closed(follow_up: FollowUp) -> str:
    if follow_up.closed_at:
        return _("Your note was not saved: it is closed already. It was: {note}")
    if follow_up.taken_at:
        return _("Your note was not saved: a colleague has taken it over. It was: {note}")
    return _("Your note was not saved: nobody has taken it on. It was: {note}")


def _show(request: HttpRequest, follow_up: FollowUp, closing: ClosingForm) -> HttpResponse:
    is_revealed = bool(follow_up.taken_at) and request.user.has_perm(FOLLOW_UP)
    if is_revealed:
        handling.record(audit.web_user(request), phrase("view follow-up"), follow_up)
    return page(
        request,
        "survey/follow_up.html",
        _("Urgent follow-up {id}").format(id=follow_up.pk),
        follow_up=follow_up,
        age=age(follow_up),
        state=describe_state(follow_up),
        form=closing,
        close_within=wording.format_duration(settings.ENV.URGENT_CLOSE_MINUTES * 60),
        personal=_personal_details(follow_up) if is_revealed else None,
    )


def _personal_details(follow_up: FollowUp) -> dict[str, Any]:
    survey, response = follow_up.assignment, follow_up.response
    content = opening.Content.load(follow_up.content or {"urgent": []})
    patient = {**timeline.contact_details(survey), _("Survey"): survey.number} if survey else {}
    if survey and content.why_unstored in opening.UNFINISHED:
        response = responses.find_current(survey)  # other answers may have been sent since
    notified = follow_up.notice.phone if follow_up.notice else None
    if notified and notified not in patient.values():
        patient[_("The link had gone to")] = notified
    if content.entered_by:
        patient[_("Entered by")] = worded(ENTERERS[content.entered_by])
    return {
        "patient": patient,
        "banners": patients.facts_context(survey.recipient.account) if survey else {},
        "urgent": [(mark, DOUBTS.get(content.doubts.get(mark, ""))) for mark in content.urgent],
        "why_unstored": WHY_UNSTORED.get(content.why_unstored),
        "answers": content.answers,
        "responses": timeline.responses_in_words(
            [response] if response and response.content else []
        ),
        "outcome": handling.OUTCOMES[follow_up.closing["outcome"]] if follow_up.closing else "",
    }
