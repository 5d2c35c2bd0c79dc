"""Going on from an answered survey to the patient's next open survey."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from inbox import ledger
from inbox.phrases import phrase
from survey import responses
from survey.links import drafts, tokens
from survey.models import Assignment, Draft, Notice, Response, Task
from survey.notices import outcomes
from survey.page import rendering
from survey.page.visitor import Visitor
from survey.patients import accounts, consents, declines

PAGE = "next"
AGREED = "agreed"  # in the address, if consents were ticked from the last survey
NO_MESSAGE = phrase("It is no message: she came to this survey from another one's page.")


def list_open(response: Response, visitor: Visitor) -> list[Assignment]:
    """The patient's other open surveys whose notice is due, if the visitor may go on to them.

    Without a birth date, only the browser that answered may go on, and only to surveys whose
    links have been sent to the same phone.
    """
    if not visitor.author.may_see(response):
        return []
    surveys = accounts.surveys_of(response.assignment.recipient.account).filter(
        task__status=Task.Status.OPEN,
        task__expires_at__gt=Now(),
        schedule__due_at__lte=Now(),
        form__questionnaire__isnull=False,
        recipient__account__has_lagging_surveys=False,
    )
    if not visitor.is_proven:
        sent = _live_notices().filter(assignment=OuterRef("pk"), accepted_at__isnull=False)
        surveys = surveys.filter(Exists(sent))
    found = list(surveys.select_related("recipient__account").order_by("task__expires_at", "pk"))
    refusals = declines.find_refusals_of_each(
        [declines.Addressee.of_survey(each) for each in found]
    )
    return [
        each
        for each, own in zip(found, refusals, strict=True)
        if declines.Scope.SURVEY not in own.declined
    ]


def respond(request: HttpRequest, answered: Assignment, visitor: Visitor) -> HttpResponse:
    response = responses.find_current(answered)
    if request.method == "POST" and response:
        for survey in list_open(response, visitor):
            if token := _token_for(survey, response, visitor):
                query = f"{AGREED}&" if _take_consents_along(response, token, visitor) else ""
                path = reverse("questionnaire", args=[token])
                return rendering.redirect(request, query, path)
    return rendering.redirect(request)


def _live_notices() -> QuerySet[Notice]:
    return Notice.objects.filter(token__isnull=False, revoked_at=None, expires_at__gt=Now())


@transaction.atomic
def _token_for(survey: Assignment, response: Response, visitor: Visitor) -> str | None:
    """Find a link to the survey. If its notice is held back, make a link beside that notice."""
    ledger.lock(survey.subject)
    current = next((each for each in list_open(response, visitor) if each == survey), None)
    if current is None:
        return None
    notice = _live_notices().filter(assignment=current).order_by("queued_at").last()
    if notice is None:
        notice = tokens.new_notice(current, tokens.new_token())
        notice.save()
        outcomes.end(notice, NO_MESSAGE, Notice.State.DROPPED)
    return str(notice.token)


def _take_consents_along(response: Response, token: str, visitor: Visitor) -> bool:
    """Tick the same consents, and the carer's box, as this browser ticked in the last survey.

    Return True if a consent was ticked.
    """
    link = tokens.find(token)
    if link is None or response.content.get("browser") != visitor.author.browser:
        return False
    survey = link.assignment
    if survey.form.questionnaire is None or drafts.find(survey, visitor.author):
        return False
    given = [each for each in response.content["consents"] if consents.is_in_force(each)]
    ticks = {
        f"consent{position}": ["yes"]
        for position, asked in enumerate(survey.consents)
        if any(asked.items() <= each.items() for each in given)
    }
    proxy = {Draft.PROXY: ["yes"]} if response.content.get("entered_by") == Draft.PROXY else {}
    if ticks or proxy:
        drafts.save(token, visitor.author, survey.form.questionnaire, ticks | proxy, set())
    return bool(ticks)
