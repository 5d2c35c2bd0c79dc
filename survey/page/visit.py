"""One request at a known link, with the steps that notices and helped links share."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from inbox.telemetry import tracing
from survey import baselines, responses
from survey.catalogue import versions
from survey.follow_up import opening
from survey.links import drafts, tokens
from survey.models import Assignment, Notice, Questionnaire
from survey.page.filled_form import FilledForm
from survey.review import answers

SECOND_TAP_WITHIN = timedelta(minutes=5)  # a second tap may lack the first tap's cookie


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    token: str
    survey: Assignment
    live: Questionnaire
    author: drafts.Author = field(default_factory=drafts.Author)

    def posted_version(self) -> Questionnaire:
        """A patient who began before a new import finishes on the same questions."""
        shown = self.request.POST.get("version", "")
        if shown == str(self.live.version) or not shown.isdecimal():
            return self.live
        earlier = self.survey.form.versions.filter(is_waiting=False, version=shown[:9])
        return earlier.first() or self.live

    def read_form(self, version: Questionnaire, draft: drafts.Fields | None = None) -> FilledForm:
        marks = versions.marks_in_force(version, self.live)
        # Which answers are urgent would tell a stranger what the patient answered before.
        earlier = baselines.find(self.survey, version, marks) if self.author.is_proven else {}
        return FilledForm(self.request, version, marks, self.survey.consents, draft, earlier)

    def why_closed_by_now(self) -> str | None:
        link = tokens.find(self.token)
        return tokens.why_closed(link) if link else "unknown"

    def store_response(self, form: FilledForm) -> bool:
        with tracing.span("store response", self.survey.trace_context):
            return responses.store(
                self.token, form.version, form.sheet, form.agreed, self.author, form.is_by_proxy
            )

    def loses_nothing(self, form: FilledForm, why_closed: str) -> bool:
        """Whether a post to a closed link repeats the stored response, or has nothing to store.

        A browser's Back may post the first step again, which held only the consents.
        """
        if not (form.is_send or form.has_answers):
            return True
        stored = responses.find_current(self.survey) if why_closed == "answered" else None
        if stored is None:
            return False
        # If anybody could compare, whoever holds the link could find the answers by guessing.
        is_recent = timezone.now() - stored.submitted_at < SECOND_TAP_WITHIN
        return (is_recent or self.author.may_see(stored)) and form.is_the_same_as(stored)

    @transaction.atomic
    def follow_up(self, form: FilledForm, is_final: bool, why: str = opening.HELD_BACK) -> bool:
        """Follow up answers that were not stored as a response. Return True if any is urgent."""
        link = tokens.find_and_lock(self.token)
        if link is None:
            return False
        content = opening.find_urgent(link.assignment, form.version, form.sheet, is_final)
        if content is None:
            return False
        if form.missing_consents and why == opening.HELD_BACK:
            why = opening.NO_CONSENT
        if form.missing_consents:
            content = replace(content, answers=[], answers_key="")
        content = replace(
            content,
            why_unstored=tokens.why_closed(link) or why,
            entered_by=responses.who_entered(link, form.is_by_proxy),
            browser=self.author.saves_as,
        )
        notice = link if isinstance(link, Notice) else None
        opening.open_or_add(link.assignment, content, notice, self.author.browsers)
        is_held_back = notice is not None and content.why_unstored == opening.HELD_BACK
        if is_held_back and (draft := drafts.find(self.survey, self.author)):
            # The draft holds the same answers, which must not be followed up again.
            self.survey.drafts.filter(pk=draft.pk).update(idle_since=None)
            self.review(form)
        return True

    @transaction.atomic
    def review(self, form: FilledForm) -> bool:
        """Put answers that were not stored on the list for review. Return True if they are."""
        link = tokens.find_and_lock(self.token)
        if link is None or form.missing_consents:
            return False
        return answers.open_if_needed(link.assignment, form.version, form.sheet)

    def follow_up_if_held_back(self, form: FilledForm, is_final: bool) -> bool:
        """Follow up a Send at once, because the patient may never get further."""
        return form.is_send and bool(form.marks) and self.follow_up(form, is_final)
