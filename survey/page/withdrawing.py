"""The page on which a patient withdraws a consent."""

from django.http import HttpRequest, HttpResponse

from survey import responses
from survey.models import Assignment, Response
from survey.page import closed_pages, rendering
from survey.page.declining import THE_PATIENT
from survey.page.language import Language
from survey.page.visitor import Visitor
from survey.patients import accounts, consents

PAGE = "consents"


def respond(request: HttpRequest, survey: Assignment, visitor: Visitor) -> HttpResponse:
    response = responses.find_current(survey.subject)
    language = Language.choose(request)
    if not (response or visitor.is_proven):
        return rendering.redirect(request, language)
    offered = _offered(survey, response, visitor)
    if request.method != "POST":
        return rendering.page(
            request,
            "patient/withdrawing.html",
            language,
            query=f"{PAGE}&",
            consents=offered,
            is_done="done" in request.GET,
        )
    code = request.POST.get("withdraw")
    if code not in [each["code"] for each in offered]:
        return closed_pages.refusal(request, 400)
    only_near = None if visitor.is_proven else response
    consents.withdraw(survey.recipient.account, str(code), THE_PATIENT, only_near=only_near)
    return rendering.redirect(request, language, f"{PAGE}&done&")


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
