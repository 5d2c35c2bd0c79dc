"""The page behind a link that staff handed over.

The device may be shared, and a proxy must not read what she began on her own phone. So this page
neither shows a draft nor saves one, and nothing that she entered can be fetched again. Only while
an answer is urgent are her answers kept, for staff.
"""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.utils.functional import Promise
from django.utils.translation import pgettext_lazy

from survey.links import helped_links, tokens
from survey.models import HelpedLink
from survey.page import closed_pages, form_page, rendering
from survey.page.filled_form import END, Sitting
from survey.page.language import Language
from survey.page.visit import Visit

NOT_SENT = pgettext_lazy("patient", "Your answers are not sent yet.")
SAVED_FOR_STAFF = pgettext_lazy(
    "patient", "Not sent yet. An answer may be urgent, so your answers are saved for staff."
)


@dataclass(frozen=True)
class HelpedPage:
    visit: Visit
    link: HelpedLink
    id: str  # given when the page is fetched, and posted from then on


def respond(visit: Visit, link: HelpedLink) -> HttpResponse:
    request = visit.request
    page = HelpedPage(visit, link, _posted_page_id(request) or tokens.new_token())
    if request.method != "POST":
        if reason := tokens.why_closed(link):
            return closed_pages.after_help(request, visit.survey, reason)
        return _show(page, visit.sitting(visit.live), NOT_SENT)

    sitting = visit.sitting(visit.version_begun())
    if not (sitting.is_from_the_page or END in request.POST):
        return closed_pages.refusal(request, 400)
    with helped_links.replacing_page(link, page.id):
        if END in request.POST:
            _keep_if_urgent(page, sitting)
            helped_links.end(link)
            return rendering.back_to_the_link(request, Language.wished(request))
        return _take(page, sitting)


def _posted_page_id(request: HttpRequest) -> str | None:
    posted = request.POST.get("shared", "")
    return posted if len(posted) <= tokens.TOKEN_LENGTH and posted.isalnum() else None


def _take(page: HelpedPage, sitting: Sitting) -> HttpResponse:
    visit = page.visit
    if sitting.is_ready and visit.store(sitting):
        return rendering.back_to_the_link(visit.request, sitting.language)
    if reason := visit.why_closed_by_now():
        return _closed_meanwhile(page, sitting, reason)
    if sitting.is_send:
        return _show(page, sitting, NOT_SENT, visit.follow_up_if_held_back(sitting))
    status = SAVED_FOR_STAFF if _keep_if_urgent(page, sitting) else NOT_SENT
    return form_page.sync(sitting, status) if sitting.is_sync else _show(page, sitting, status)


def _keep_if_urgent(page: HelpedPage, sitting: Sitting) -> bool:
    if sitting.missing_consents:
        return False
    return helped_links.keep_if_urgent(page.link, page.id, sitting.version, sitting.sheet)


def _closed_meanwhile(page: HelpedPage, sitting: Sitting, reason: str) -> HttpResponse:
    visit = page.visit
    if sitting.is_sync:
        _keep_if_urgent(page, sitting)
        return form_page.sync_when_closed(sitting)
    if visit.loses_nothing(sitting, reason):
        return rendering.back_to_the_link(visit.request, sitting.language)
    visit.follow_up(sitting)
    return closed_pages.after_help(visit.request, visit.survey, reason)


def _show(
    page: HelpedPage, sitting: Sitting, status: Promise, is_followed_up: bool = False
) -> HttpResponse:
    return form_page.show(
        sitting,
        page.visit.survey.form.title,
        status,
        is_followed_up=is_followed_up,
        is_shared=True,
        page_id=page.id,
        send_by=page.link.expires_at,
    )
