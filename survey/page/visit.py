"""One request at a known link: what a notice's page and a helped one do alike."""

from dataclasses import dataclass

from django.http import HttpRequest

from inbox.telemetry import tracing
from survey import drafts, links, responses
from survey.catalogue import versions
from survey.models import Assignment, Questionnaire
from survey.page.sitting import Sitting


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    token: str
    survey: Assignment
    live: Questionnaire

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
        link = links.find(self.token)
        return links.why_closed(link) if link else "unknown"

    def store(self, sitting: Sitting) -> bool:
        with tracing.span("store response", self.survey.trace_context):
            return responses.store(self.token, sitting.version, sitting.sheet, sitting.agreed)

    def loses_nothing(self, sitting: Sitting, reason: str) -> bool:
        """Whether a post to a closed link repeats the stored response, or has nothing to store.

        A browser's Back may post her first step again, which held only her consent.
        """
        if not (sitting.is_send or sitting.has_answers):
            return True
        stored = reason == "answered" and responses.standing(self.survey.subject)
        return bool(stored and sitting.is_the_same_as(stored))

    def follow_up(self, sitting: Sitting, is_asked_again: bool = False) -> bool:
        """Of answers that were not stored. True if one is urgent, and staff will see it."""
        has_consented = not sitting.missing_consents
        is_final = sitting.is_send and not is_asked_again
        return responses.follow_up_unstored(
            self.token, sitting.version, sitting.sheet, has_consented, is_final
        )

    def follow_up_if_held_back(self, sitting: Sitting, is_asked_again: bool = False) -> bool:
        """She has pressed Send on a cry for help, and may not get further.

        `is_asked_again`: the page is about to ask her for her blanks, so they are no doubt yet.
        """
        return sitting.is_send and bool(sitting.marks) and self.follow_up(sitting, is_asked_again)
