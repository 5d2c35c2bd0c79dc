"""The page on which whoever got a notice says that it is not for them. It asks no birth date."""

from django.http import HttpResponse

from survey.links import tokens
from survey.models import Notice
from survey.page import closed_pages, endings, rendering
from survey.page.language import Language
from survey.page.visit import Visit
from survey.page.visitor import Visitor
from survey.patients import declines, wrong_numbers

PAGE = "not_me"


def respond(visit: Visit, notice: Notice, visitor: Visitor) -> HttpResponse:
    request = visit.request
    language = Language.choose(request)
    reason = tokens.why_closed(notice)
    if reason in tokens.ENDED_FOR_GOOD:
        is_current_number = notice.phone in (None, visit.survey.recipient.account.phone)
        if is_current_number and declines.find_survey_refusals(visit.survey).is_wrong_number:
            return closed_pages.show(request, endings.NOT_ME)
        return closed_pages.link_closed(request, notice, str(reason), visitor)
    if request.POST.get("choice") != PAGE:
        return rendering.page(request, "patient/not_me.html", language, query=f"{PAGE}&")
    wrong_numbers.report(visit.token)
    return rendering.redirect(request, language, f"{PAGE}&")
