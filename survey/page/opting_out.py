"""The pages on which a patient declines or withdraws a consent, or a stranger disowns a notice."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from inbox.access import audit
from inbox.phrases import phrase
from survey import responses
from survey.links import tokens
from survey.models import Assignment, Notice, Response
from survey.page import closed_pages, rendering
from survey.page.visit import Visit
from survey.page.visitor import Visitor
from survey.patients import accounts, consents, declines, wrong_numbers
from survey.patients.declines import Addressee, Scope

DECLINE, CONSENTS, NOT_ME = "decline", "consents", "not_me"  # each page's name in the query
THE_PATIENT = audit.Actor(phrase("the patient"), phrase("her page"))


def decline(request: HttpRequest, notice: Notice) -> HttpResponse:
    if request.method != "POST":
        return show_declines(
            request, notice, changed=Scope.__members__.get(request.GET.get("changed", ""))
        )
    choice = request.POST.get("choice")
    if choice not in declines.CHOICES:
        return closed_pages.refusal(request, 400)
    act, scope = declines.CHOICES[choice]
    if act is declines.record or _may_lift(notice):
        act(scope, Addressee.of_survey(notice.assignment), THE_PATIENT, by_link=True)
    query = "" if choice == "lift_survey" else _query_after(scope)
    return rendering.redirect(request, query)


def show_declines(
    request: HttpRequest, notice: Notice, changed: Scope | None = None
) -> HttpResponse:
    """After a choice about `changed`, the page has no buttons, so a second tap undoes nothing."""
    refusals = declines.find_survey_refusals(notice.assignment)
    return rendering.page(
        request,
        "patient/declined.html" if changed else "patient/declining.html",
        title=pgettext_lazy("patient", "Surveys and messages"),
        query=_query_after(changed) if changed else f"{DECLINE}&",
        is_series=bool(notice.assignment.timepoint),
        is_about_all=changed is Scope.ALL,
        is_open=not tokens.why_closed(notice),
        may_lift=_may_lift(notice) and Scope.ALL not in refusals.by_staff,
        may_lift_survey=Scope.SURVEY not in refusals.by_staff,
        has_declined_survey=Scope.SURVEY in refusals.declined,
        has_declined_all=Scope.ALL in refusals.declined,
        can_disown=not changed,
    )


def _query_after(scope: Scope) -> str:
    return f"{DECLINE}&changed={scope.name}&"


def _may_lift(notice: Notice) -> bool:
    """An expired link cannot lift a decline: its phone may no longer be the patient's."""
    return timezone.now() < notice.expires_at


def withdraw(request: HttpRequest, survey: Assignment, visitor: Visitor) -> HttpResponse:
    response = responses.find_current(survey)
    if not (response or visitor.is_proven):
        return rendering.redirect(request)
    offered = _offered(survey, response, visitor)
    if request.method != "POST":
        return rendering.page(
            request,
            "patient/withdrawing.html",
            query=f"{CONSENTS}&",
            consents=offered,
            is_done="done" in request.GET,
        )
    code = request.POST.get("withdraw")
    if code not in [each["code"] for each in offered]:
        return closed_pages.refusal(request, 400)
    only_near = None if visitor.is_proven else response
    consents.withdraw(survey.recipient.account, str(code), THE_PATIENT, only_near=only_near)
    return rendering.redirect(request, f"{CONSENTS}&done&")


def _offered(
    survey: Assignment, response: Response | None, visitor: Visitor
) -> list[consents.AnsweredConsent]:
    """The consents to offer. Whoever has only the link is not told which were given."""
    if visitor.is_proven:
        answered = list(
            consents.current_by_code(accounts.surveys_of(survey.recipient.account)).values()
        )
    elif response and visitor.author.may_see(response):
        answered = response.content["consents"]
    else:
        return list(survey.consents)
    return [each | {"is_off": not consents.is_in_force(each)} for each in answered]


def disown(visit: Visit, notice: Notice, visitor: Visitor) -> HttpResponse:
    """Let whoever got a notice say that it is not for them. This asks no birth date."""
    request = visit.request
    reason = tokens.why_closed(notice)
    if reason in tokens.ENDED_FOR_GOOD:
        is_current_number = notice.phone in (None, visit.survey.recipient.account.phone)
        if is_current_number and declines.find_survey_refusals(visit.survey).is_wrong_number:
            return closed_pages.show(request, closed_pages.NOT_ME)
        return closed_pages.link_closed(request, notice, str(reason), visitor)
    if request.POST.get("choice") != NOT_ME:
        return rendering.page(request, "patient/not_me.html", query=f"{NOT_ME}&")
    wrong_numbers.report(visit.token)
    return rendering.redirect(request, f"{NOT_ME}&")
