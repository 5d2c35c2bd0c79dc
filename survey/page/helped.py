"""The page behind a link that staff handed over.

The device may be shared, and a proxy must not read what the patient began elsewhere. So this page
neither shows a draft nor saves one. Unsent answers are kept only for staff, while one is urgent.
"""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.utils.functional import Promise
from django.utils.translation import pgettext_lazy

from survey.links import helped_links, tokens
from survey.models import HelpedLink
from survey.page import closed_pages, form_page, rendering
from survey.page.filled_form import END, FilledForm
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
        return _show(page, visit.read_form(visit.live), NOT_SENT)

    form = visit.read_form(visit.posted_version())
    if not (form.is_from_the_page or END in request.POST):
        return closed_pages.refusal(request, 400)
    with helped_links.replacing_page(link, page.id):
        if END in request.POST:
            _keep_if_urgent(page, form)
            helped_links.end(link)
            return rendering.redirect(request, Language.choose(request))
        return _handle_post(page, form)


def _posted_page_id(request: HttpRequest) -> str | None:
    posted = request.POST.get("shared", "")
    return posted if len(posted) <= tokens.TOKEN_LENGTH and posted.isalnum() else None


def _handle_post(page: HelpedPage, form: FilledForm) -> HttpResponse:
    visit = page.visit
    if form.is_ready and visit.store_response(form):
        return rendering.redirect(visit.request, form.language)
    if reason := visit.why_closed_by_now():
        return _handle_late_post(page, form, reason)
    if form.is_send:
        return _show(page, form, NOT_SENT, visit.follow_up_if_held_back(form, is_final=True))
    status = SAVED_FOR_STAFF if _keep_if_urgent(page, form) else NOT_SENT
    return (
        form_page.reply_to_autosave(form, status) if form.is_autosave else _show(page, form, status)
    )


def _keep_if_urgent(page: HelpedPage, form: FilledForm) -> bool:
    if form.missing_consents:
        return False
    return helped_links.keep_if_urgent(page.link, page.id, form.version, form.sheet)


def _handle_late_post(page: HelpedPage, form: FilledForm, reason: str) -> HttpResponse:
    visit = page.visit
    if form.is_autosave:
        _keep_if_urgent(page, form)
        return form_page.reply_to_late_autosave(form)
    if visit.loses_nothing(form, reason):
        return rendering.redirect(visit.request, form.language)
    visit.follow_up(form, is_final=form.is_send)
    return closed_pages.after_help(visit.request, visit.survey, reason)


def _show(
    page: HelpedPage, form: FilledForm, status: Promise, is_followed_up: bool = False
) -> HttpResponse:
    return form_page.show(
        form,
        page.visit.survey.form.title,
        status,
        is_followed_up=is_followed_up,
        is_shared=True,
        page_id=page.id,
        send_by=page.link.expires_at,
    )
