"""The page that asks for the birth date, before anything private is shown or changed."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import pgettext_lazy

from survey.follow_up import opening
from survey.page import form_page, rendering
from survey.page.visit import Visit
from survey.page.visitor import Visitor
from survey.patients import birth_dates
from survey.patients.birth_dates import Verdict

FAULTS = {
    Verdict.WRONG: pgettext_lazy("patient", "That is not the birth date that the hospital has."),
    Verdict.UNREADABLE: pgettext_lazy(
        "patient", "We could not read that as a date. Please give the year, the month and the day."
    ),
}


def ask(visit: Visit, visitor: Visitor) -> HttpResponse | None:
    """Return the gate's response, or None if the visitor may pass."""
    request = visit.request
    verdict = None
    typed = request.POST.get(rendering.BIRTH_DATE)
    if visitor.must_prove and typed:
        verdict = birth_dates.check(visit.survey, typed)
        visitor.is_proven = verdict == Verdict.RIGHT
    if visitor.must_prove:
        return _show(visit, verdict)
    if typed is not None and not rendering.fields_to_carry(request):  # also after a second tap
        return rendering.redirect(request, _query(request))
    return None


def _show(visit: Visit, verdict: Verdict | None) -> HttpResponse:
    request = visit.request
    carried = rendering.fields_to_carry(request)
    is_urgent = is_followed_up = False
    if carried:
        form = visit.read_form(visit.posted_version())
        if form.has_answers:  # an urgent answer does not wait for the birth date
            is_followed_up = visit.follow_up(form, is_final=form.is_send, why=opening.UNPROVEN)
        if any(map(form.markable.change, form.marks)) and not form.is_urgent:
            is_followed_up = False  # staff are told, but saying so would betray an earlier answer
        if form.is_send:
            visit.review(form)
        if form.is_autosave:
            return form_page.reply_to_autosave(form, form_page.NEEDS_BIRTH_DATE)
        is_urgent = is_followed_up or form.is_urgent

    account = visit.survey.recipient.account
    is_locked = birth_dates.is_locked(account)
    return rendering.page(
        request,
        "patient/gate.html",
        status=403 if is_locked else 200,
        query=_query(request),
        is_locked=is_locked,
        fault=FAULTS.get(verdict) if verdict else None,
        tries_left=birth_dates.MOST_TRIES - account.wrong_birth_dates,
        is_wrong=verdict == Verdict.WRONG,
        carried=carried,
        is_urgent=is_urgent,
        is_followed_up=is_followed_up,
        can_disown=True,
    )


def _query(request: HttpRequest) -> str:
    """The query that leads on to the side page that the visitor asked for."""
    return "".join(f"{name}&" for name in ("decline", "consents") if name in request.GET)
