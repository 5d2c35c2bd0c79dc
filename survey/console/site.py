"""What the operators' screens say about surveys, patients and notices."""

from typing import Any, ClassVar

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse
from django.utils.translation import gettext as _

from inbox.console import dashboard, wording
from inbox.console.feed import Feed, NextStep, Summary
from inbox.console.site import Console
from inbox.phrases import Phrase, phrase
from survey.catalogue import missing
from survey.console import access, record_links, timeline, worklist
from survey.lifecycle import orders
from survey.models import Assignment, Distribution, Form, Group, Plan, hashes
from survey.notices import holds, scheduling
from survey.patients import concerns, identity, messages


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

    barred_among = staticmethod(access.barred_among)
    require_access = staticmethod(access.require_survey)
    timeline_context = staticmethod(timeline.masked_context)
    rows_to_reveal = staticmethod(timeline.rows_to_reveal)
    personal_data = staticmethod(timeline.revealed)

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
        surveys = orders.current_by_subject(orders.surveys().filter(subject__in=subjects))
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
                    title=(survey.enrolment.plan if survey.enrolment else survey.form).title,
                    code=survey.ordered_code,
                    time=wording.format_time(survey.registered_at),
                ),
                str(survey.task).lower(),
            )
            for survey in surveys.values()
        }

    def next_steps(self, failures: list[tuple[str, str]]) -> list[NextStep]:
        catalogue = Catalogue()
        return [catalogue.next_step(remedy, cause) for remedy, cause in failures]

    def dashboard_context(self) -> dict[str, Any]:
        seconds = settings.ENV.LOOKUP_CACHE_SECONDS
        return {
            "waiting_notices": _waiting_notices(),
            "cache_span": wording.format_duration(seconds) if seconds else None,
            "serves_stale": settings.ENV.LOOKUP_SERVE_STALE,
        }

    def own_work(self, request: HttpRequest) -> dict[str, Any]:
        work: dict[str, Any] = {"worklist": worklist.for_the_dashboard(request.user)}
        if request.user.has_perm("survey.view_assignment"):
            doubts = access.concerns_visible_to(request.user)
            work["concerns"] = concerns.one_for_each_order(doubts).count()
        if request.user.has_perm(access.READ_RECORD):
            waiting = access.reviews_visible_to(request.user)
            work["to_review"] = waiting.values("assignment__recipient__account").distinct().count()
        return work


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


class Catalogue:
    """Read once, to say what can be done about messages that lacked a form or a group."""

    def __init__(self) -> None:
        self._form_ids = dict(Form.objects.values_list("code", "pk"))
        self._plans = set(Plan.objects.values_list("code", flat=True))
        self._groups = set(Group.objects.values_list("code", flat=True))
        self._distributed = set(Distribution.objects.values_list("form__code", "group__code"))

    def next_step(self, remedy: str, cause: str) -> NextStep:
        kind, _colon, code = remedy.partition(":")
        if kind == missing.GROUP:
            return self._for_group(code)
        if kind == missing.FORM:
            is_distributed = any(form == code for form, _group in self._distributed)
            return self._for_form(code, is_distributed or code in self._plans)
        if kind == missing.DISTRIBUTION:  # only the cause names the group
            values = cause.recipe.get("values", {}) if isinstance(cause, Phrase) else {}
            return self._for_form(code, (code, values.get("group")) in self._distributed)
        return NextStep()

    def _for_form(self, code: str, is_distributed: bool) -> NextStep:
        if is_distributed:
            return NextStep(is_mended=True)
        if code in self._form_ids:
            address = reverse("admin:survey_form_change", args=[self._form_ids[code]])
            return NextStep(link=(_("Distribute form {code}").format(code=code), address))
        address = reverse("admin:survey_form_add", query={"code": code})
        return NextStep(link=(_("Add form {code}").format(code=code), address))

    def _for_group(self, code: str) -> NextStep:
        if any(group == code for _form, group in self._distributed):
            return NextStep(is_mended=True)
        if code in self._groups:
            words = _("Distribute a form to group {code}").format(code=code)
            return NextStep(link=(words, reverse("admin:survey_form_changelist")))
        address = reverse("admin:survey_group_add", query={"code": code})
        return NextStep(link=(_("Add group {code}").format(code=code), address))


class SurveySite(Console):
    feed = SurveyFeed()

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if access.is_clinical(request.user):
            # The lists that a clinician may only look at stay out of the navigation.
            for app in context["available_apps"]:
                app["models"] = [each for each in app["models"] if not each.get("view_only")]
            context["is_clinical"] = True
        return context

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        if not access.is_clinical(request.user):
            return super().index(request, extra_context)
        request.current_app = self.name
        own = {"banners": list(dashboard.unwell_vitals()), **self.feed.own_work(request)}
        context = {**self.each_context(request), "title": self.index_title, **own}
        return TemplateResponse(request, "survey/clinic.html", context)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        before_login = path("chart/", record_links.from_the_chart, name="chart_link")
        return [before_login, *super().get_urls()]
