"""The page behind a link that staff handed over.

The device may be shared, and a proxy must not read what she began on her own phone. So this page
neither shows a draft nor saves one, and nothing that she entered can be fetched again.
"""

from django.http import HttpResponse
from django.utils.translation import pgettext_lazy

from survey import helped_links, links
from survey.models import HelpedLink
from survey.page import closed_pages, form_page, rendering
from survey.page.language import Language
from survey.page.sitting import Sitting
from survey.page.visit import Visit

STATUS = pgettext_lazy("patient", "Nothing is saved until you send.")


def respond(visit: Visit, link: HelpedLink) -> HttpResponse:
    request = visit.request
    if request.method != "POST":
        if reason := links.why_closed(link):
            return closed_pages.after_help(request, visit.survey, reason)
        return _show(visit, link, visit.sitting(visit.live))
    if "end" in request.POST:
        helped_links.end(link)
        return rendering.back_to_the_link(Language.wished(request))

    sitting = visit.sitting(visit.version_begun())
    if not sitting.is_from_the_page:
        return closed_pages.refusal(request, 400)
    if sitting.is_ready and visit.store(sitting):
        return rendering.back_to_the_link(sitting.language)
    if not (reason := visit.why_closed_by_now()):
        return form_page.sync(sitting, STATUS) if sitting.is_sync else _show(visit, link, sitting)
    if sitting.is_sync:
        return form_page.sync_when_closed(sitting)
    if visit.loses_nothing(sitting, reason):
        return rendering.back_to_the_link(sitting.language)
    visit.follow_up(sitting)
    return closed_pages.after_help(request, visit.survey, reason)


def _show(visit: Visit, link: HelpedLink, sitting: Sitting) -> HttpResponse:
    return form_page.show(
        sitting,
        visit.survey.form.title,
        STATUS,
        is_followed_up=visit.follow_up_if_held_back(sitting),
        is_shared=True,
        send_by=link.expires_at,
    )
