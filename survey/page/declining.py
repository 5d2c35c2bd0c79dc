"""The page on which a patient declines a survey or all notices, and takes that back."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from inbox.access import audit
from inbox.phrases import phrase
from survey import declines, links
from survey.declines import Scope
from survey.models import Notice
from survey.page import closed_pages, rendering
from survey.page.language import Language

QUERY = "decline&"
HERSELF = audit.Actor(phrase("the patient"), phrase("her page"))


def respond(request: HttpRequest, notice: Notice) -> HttpResponse:
    if request.method != "POST":
        return show(request, notice, changed=Scope.__members__.get(request.GET.get("changed", "")))
    if (choice := request.POST.get("choice")) not in declines.CHOICES:
        return closed_pages.refusal(request, 400)
    act, scope = declines.CHOICES[choice]
    if act is declines.record or _may_lift(notice):
        act(scope, notice.assignment.patient_key, notice.assignment.subject, HERSELF)
    query = "" if choice == "lift_survey" else _query_after(scope)
    return rendering.back_to_the_link(Language.wished(request), query)


def show(request: HttpRequest, notice: Notice, changed: Scope | None = None) -> HttpResponse:
    """After a choice, the page only says how `changed` stands, so a second tap changes nothing."""
    survey = notice.assignment
    declined = declines.of(survey.patient_key, survey.subject)
    return rendering.page(
        "patient/declined.html" if changed else "patient/declining.html",
        Language.wished(request),
        title=pgettext_lazy("patient", "Surveys and messages"),
        query=_query_after(changed) if changed else QUERY,
        is_about_all=changed is Scope.ALL,
        is_open=not links.why_closed(notice),
        may_lift=_may_lift(notice),
        has_declined_survey=Scope.SURVEY in declined,
        has_declined_all=Scope.ALL in declined,
    )


def _query_after(scope: Scope) -> str:
    return f"{QUERY}changed={scope.name}&"


def _may_lift(notice: Notice) -> bool:
    """An old link may be on a phone that is no longer hers."""
    return timezone.now() < notice.expires_at
