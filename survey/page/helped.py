"""The page behind a link that staff handed over.

The device may be shared, and a proxy must not read what she began on her own phone. So this page
neither shows a draft nor saves one, and nothing that she entered can be fetched again. Only while
an answer is urgent are her answers kept, for staff.
"""

from django.http import HttpRequest, HttpResponse
from django.utils.functional import Promise
from django.utils.translation import pgettext_lazy

from survey import helped_links, links
from survey.models import HelpedLink
from survey.page import closed_pages, form_page, rendering
from survey.page.language import Language
from survey.page.sitting import Sitting
from survey.page.visit import Visit

NOT_SAVED = pgettext_lazy("patient", "Your answers are not saved, and not sent yet.")
SAVED_FOR_STAFF = pgettext_lazy("patient", "Not sent yet, but saved for staff: one may be urgent.")


def respond(visit: Visit, link: HelpedLink) -> HttpResponse:
    request = visit.request
    if request.method != "POST":
        if reason := links.why_closed(link):
            return closed_pages.after_help(request, visit.survey, reason)
        return _show(visit, link, visit.sitting(visit.live), NOT_SAVED)
    if "end" in request.POST:
        helped_links.end(link)
        helped_links.follow_up_unsent(visit.token)
        return rendering.back_to_the_link(Language.wished(request))

    sitting = visit.sitting(visit.version_begun())
    if not sitting.is_from_the_page:
        return closed_pages.refusal(request, 400)
    # Only the page that gave an urgent answer can take it back. A reload makes another page.
    if link.unsent and link.unsent_page != _page_id(request):
        helped_links.follow_up_unsent(visit.token)
    if sitting.is_ready and visit.store(sitting):
        return rendering.back_to_the_link(sitting.language)
    status = _keep_if_urgent(visit, sitting)
    if reason := visit.why_closed_by_now():
        return _closed_meanwhile(visit, sitting, reason)
    if sitting.is_sync:
        return form_page.sync(sitting, status)
    return _show(visit, link, sitting, status)


def _page_id(request: HttpRequest) -> str:
    """A page gets its id when it is fetched, and posts it from then on."""
    posted = request.POST.get("shared", "")
    is_ours = len(posted) == links.TOKEN_LENGTH and posted.isalnum()
    return posted if is_ours else links.new_token()


def _keep_if_urgent(visit: Visit, sitting: Sitting) -> Promise:
    """Returns the page's status."""
    has_consented = not sitting.missing_consents
    is_kept = helped_links.keep_if_urgent(
        visit.token, _page_id(visit.request), sitting.version, sitting.sheet, has_consented
    )
    return SAVED_FOR_STAFF if is_kept else NOT_SAVED


def _closed_meanwhile(visit: Visit, sitting: Sitting, reason: str) -> HttpResponse:
    if sitting.is_sync:
        return form_page.sync_when_closed(sitting)
    if visit.loses_nothing(sitting, reason):
        return rendering.back_to_the_link(sitting.language)
    visit.follow_up(sitting)
    return closed_pages.after_help(visit.request, visit.survey, reason)


def _show(visit: Visit, link: HelpedLink, sitting: Sitting, status: Promise) -> HttpResponse:
    return form_page.show(
        sitting,
        visit.survey.form.title,
        status,
        is_followed_up=visit.follow_up_if_held_back(sitting),
        is_shared=True,
        page_id=_page_id(visit.request),
        send_by=link.expires_at,
    )
