"""The page on which a patient declines a survey or all notices, and takes that back."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from inbox.access import audit
from inbox.phrases import phrase
from survey.links import tokens
from survey.models import Notice
from survey.page import closed_pages, rendering
from survey.page.language import Language
from survey.patients import declines
from survey.patients.declines import Addressee, Scope

PAGE = "decline"
QUERY = f"{PAGE}&"
THE_PATIENT = audit.Actor(phrase("the patient"), phrase("her page"))


def respond(request: HttpRequest, notice: Notice) -> HttpResponse:
    if request.method != "POST":
        return show(request, notice, changed=Scope.__members__.get(request.GET.get("changed", "")))
    choice = request.POST.get("choice")
    if choice not in declines.CHOICES:
        return closed_pages.refusal(request, 400)
    act, scope = declines.CHOICES[choice]
    if act is declines.record or _may_lift(notice):
        act(scope, Addressee.of_survey(notice.assignment), THE_PATIENT, by_link=True)
    query = "" if choice == "lift_survey" else _query_after(scope)
    return rendering.redirect(request, Language.choose(request), query)


def show(request: HttpRequest, notice: Notice, changed: Scope | None = None) -> HttpResponse:
    """After a choice about `changed`, the page has no buttons, so a second tap undoes nothing."""
    refusals = declines.find_survey_refusals(notice.assignment)
    return rendering.page(
        request,
        "patient/declined.html" if changed else "patient/declining.html",
        Language.choose(request),
        title=pgettext_lazy("patient", "Surveys and messages"),
        query=_query_after(changed) if changed else QUERY,
        is_about_all=changed is Scope.ALL,
        is_open=not tokens.why_closed(notice),
        may_lift=_may_lift(notice) and Scope.ALL not in refusals.by_staff,
        may_lift_survey=Scope.SURVEY not in refusals.by_staff,
        has_declined_survey=Scope.SURVEY in refusals.declined,
        has_declined_all=Scope.ALL in refusals.declined,
        can_disown=not changed,
    )


def _query_after(scope: Scope) -> str:
    return f"{QUERY}changed={scope.name}&"


def _may_lift(notice: Notice) -> bool:
    """An expired link cannot lift a decline: its phone may no longer be the patient's."""
    return timezone.now() < notice.expires_at
