"""One request at a known link: what a notice's page and a helped one do alike."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.http import HttpRequest
from django.utils import timezone

from inbox.telemetry import tracing
from survey import responses
from survey.catalogue import versions
from survey.follow_up import opening
from survey.links import drafts, tokens
from survey.models import Assignment, Questionnaire, Response
from survey.page.filled_form import Sitting

SECOND_TAP_WITHIN = timedelta(minutes=5)  # it may come without the first one's cookie


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    token: str
    survey: Assignment
    live: Questionnaire
    author: drafts.Author = field(default_factory=drafts.Author)

    def version_begun(self) -> Questionnaire:
        """A patient who began before a new import finishes on the questions she saw."""
        shown = self.request.POST.get("version", "")
        if shown == str(self.live.version) or not shown.isdecimal():
            return self.live
        earlier = self.survey.form.versions.filter(is_waiting=False, version=shown[:9])
        return earlier.first() or self.live

    def sitting(self, version: Questionnaire, draft: drafts.Fields | None = None) -> Sitting:
        marks = versions.marks_for(version, self.live)
        return Sitting(self.request, version, marks, self.survey.consents, draft)

    def why_closed_by_now(self) -> str | None:
        link = tokens.find(self.token)
        return tokens.why_closed(link) if link else "unknown"

    def store(self, sitting: Sitting) -> bool:
        with tracing.span("store response", self.survey.trace_context):
            return responses.store(
                self.token,
                sitting.version,
                sitting.sheet,
                sitting.agreed,
                self.author,
                sitting.is_by_proxy,
            )

    def loses_nothing(self, sitting: Sitting, reason: str) -> bool:
        """Whether a post to a closed link repeats the stored response, or has nothing to store.

        A browser's Back may post her first step again, which held only her consent.
        """
        if not (sitting.is_send or sitting.has_answers):
            return True
        stored = reason == "answered" and responses.standing(self.survey.subject)
        return bool(stored and self._may_compare_with(stored) and sitting.is_the_same_as(stored))

    def _may_compare_with(self, response: Response) -> bool:
        """Or whoever holds the link could find her answers out by guessing."""
        is_recent = timezone.now() - response.submitted_at < SECOND_TAP_WITHIN
        return is_recent or self.author.may_see(response)

    def follow_up(self, sitting: Sitting, is_asked_again: bool = False, why: str = "") -> bool:
        """Of answers that were not stored. True if one is urgent, and staff will see it."""
        has_consented = not sitting.missing_consents
        is_final = sitting.is_send and not is_asked_again
        return responses.follow_up_unstored(
            self.token,
            sitting.version,
            sitting.sheet,
            why or (opening.HELD_BACK if has_consented else opening.NO_CONSENT),
            has_consented=has_consented,
            is_final=is_final,
            author=self.author,
            is_by_proxy=sitting.is_by_proxy,
        )

    def follow_up_if_held_back(self, sitting: Sitting, is_asked_again: bool = False) -> bool:
        """She has pressed Send on a cry for help, and may not get further.

        `is_asked_again`: the page is about to ask her for her blanks, so they are no doubt yet.
        """
        return sitting.is_send and bool(sitting.marks) and self.follow_up(sitting, is_asked_again)
