"""What the operators' screens say about surveys, patients and notices."""

from typing import Any, ClassVar

from django.conf import settings
from django.db.models import Count, Min, Q
from django.http import HttpRequest
from django.utils.translation import gettext as _

from inbox.console import wording
from inbox.console.feed import Feed, NextStep, Summary
from inbox.console.site import Console
from inbox.phrases import phrase
from survey.console import access, departments, remedies, timeline, worklist
from survey.models import Assignment, hashes
from survey.notices import holds, scheduling
from survey.patients import identity, messages


class SurveyFeed(Feed):
    subject_noun = phrase("survey")
    owner_noun = phrase("patient")
    sender_noun = phrase("hospital")
    message_id_heading = "reference"  # as released
    search_terms = phrase("patient number (leading zeros too), srvyDrawupNo, msgId")
    key_names: ClassVar = {
        "owner_key": phrase("patient number"),
        "subject": "srvyDrawupNo",
        "sender_key": "msgId",
    }

    dashboard_template = "survey/dashboard.html"
    timeline_template = "survey/timeline.html"
    reveal_template = "survey/reveal.html"

    def search_keys(self, term: str) -> dict[str, str]:
        return {
            "subject": hashes.subject(term),
            "owner_key": hashes.patient(term),
            "sender_key": hashes.dispatch(term),
        }

    def keys_of_owner(self, key: str) -> list[str]:
        return identity.all_keys(key)

    def subjects_with(self, column: str, key: str) -> list[str]:
        """Find the surveys themselves, since a survey outlives its messages."""
        if column == "subject":
            surveys = Assignment.objects.filter(subject=key)
        elif column == "owner_key":
            patient_key = identity.surviving_key(key)
            surveys = Assignment.objects.filter(recipient__account__patient_key=patient_key)
        else:
            return []
        return list(surveys.values_list("subject", flat=True))

    def summaries(self, subjects: list[str]) -> dict[str, Summary]:
        surveys = Assignment.objects.filter(subject__in=subjects)
        of_patients = {
            subject: Summary(_("Patient"), key, _("The hospital's messages about her"), "")
            for subject in subjects
            if (key := messages.patient_key_in(subject))
        }
        return of_patients | {
            survey.subject: Summary(
                str(survey.number),
                survey.patient_key,
                _("{title} ({code}), registered {time}").format(
                    title=survey.form.title,
                    code=survey.form.code,
                    time=wording.format_time(survey.registered_at),
                ),
                str(survey.task).lower(),
            )
            for survey in surveys.select_related("form", "task", "recipient__account")
        }

    def next_steps(self, failures: list[tuple[str, str]]) -> list[NextStep]:
        catalogue = remedies.Catalogue()
        return [catalogue.next_step(remedy, cause) for remedy, cause in failures]

    def dashboard_context(self) -> dict[str, Any]:
        seconds = settings.ENV.LOOKUP_CACHE_SECONDS
        return {
            "waiting_notices": _waiting_notices(),
            "cache_span": wording.format_duration(seconds) if seconds else None,
            "serves_stale": settings.ENV.LOOKUP_SERVE_STALE,
        }

    def own_work(self, request: HttpRequest) -> dict[str, Any]:
        return {
            "worklist": worklist.for_the_dashboard(request.user),
            "concerns": _count_concerns(request),
        }

    def barred_among(self, request: HttpRequest, subjects: list[str]) -> set[str]:
        return access.barred_among(request, subjects)

    def require_access(self, request: HttpRequest, subject: str) -> None:
        access.require_survey(request, subject)

    def timeline_context(self, subject: str) -> dict[str, Any]:
        return timeline.masked_context(subject)

    def rows_to_reveal(self, subject: str) -> Q:
        return timeline.rows_to_reveal(subject)

    def personal_data(self, subject: str) -> dict[str, Any]:
        return timeline.revealed(subject)


def _waiting_notices() -> list[tuple[str, int, str | None]]:
    """Each cause that holds notices, with how many it holds and when the oldest fell due."""
    due, totals = scheduling.unsent(), {"count": Count("pk"), "oldest": Min("due_at")}
    if cause := holds.why_all_wait():
        by_cause = {cause: due.aggregate(**totals)}
    else:
        by_hold = holds.with_holds(due).exclude(hold="").values("hold").annotate(**totals)
        by_cause = {holds.cause_of(row["hold"]): row for row in by_hold.order_by("hold")}
    return [
        (cause, row["count"], wording.format_ago(row["oldest"]) if row["oldest"] else None)
        for cause, row in by_cause.items()
    ]


def _count_concerns(request: HttpRequest) -> int:
    if not request.user.has_perm("survey.view_assignment"):
        return 0
    return departments.concerns_visible_to(request.user).count()


class SurveySite(Console):
    feed = SurveyFeed()
