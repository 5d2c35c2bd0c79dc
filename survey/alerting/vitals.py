"""What the monitors say of urgent answers: who waits, and who could not be called."""

import logging
import time
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, Min, OuterRef, Q
from django.db.models.functions import Now

from inbox.checks import why_alerts_would_lack_a_link
from inbox.monitoring.status import seconds_since
from inbox.monitoring.vitals import OK, Vital
from inbox.phrases import phrase
from survey.alerting.routes import Routes
from survey.models import AlertChannel, FollowUp, Form, Group

logger = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 5


def follow_ups() -> Vital:
    oldest = FollowUp.objects.open().aggregate(
        untaken=Min("opened_at", filter=Q(taken_at=None)), unclosed=Min("opened_at")
    )
    minutes = settings.ENV.ALERT_OPEN_MINUTES
    neglected = FollowUp.objects.needing_someone(by=Now() - timedelta(minutes=minutes))
    return Vital(
        "follow_ups",
        "neglected" if neglected.exists() else OK,
        phrase("An urgent answer has waited too long"),
        phrase(
            "It is over {minutes} min old, and needs someone. Tell its department yourself.",
            minutes=f"{minutes:g}",
        ),
        "admin:survey_followup_changelist",
        {
            f"oldest_{which}_follow_up_seconds": round(seconds_since(at), 1) if at else 0
            for which, at in oldest.items()
        },
    )


def urgent_channels() -> Vital:
    marked = Form.objects.exclude(questionnaire=None).exclude(questionnaire__urgent_answers=[])
    in_need = Group.objects.filter(
        Exists(marked.filter(groups=OuterRef("pk")))
        | Exists(FollowUp.objects.open().filter(group=OuterRef("pk")))
    )
    unserved = _without_channel(in_need)
    return Vital(
        "urgent_channels",
        "missing" if unserved else OK,
        phrase("Urgent answers have no alert channel"),
        _advice_on(unserved),
        figures={"departments_without_alert_channel": len(unserved)},
    )


def alert_links() -> Vital:
    """Check ADMIN_URL for the stored channels. The check at start-up knows only the settings."""
    why = why_alerts_would_lack_a_link() if AlertChannel.objects.exists() else ""
    return Vital(
        "alert_links",
        "unknown" if why else OK,
        phrase("The link in an alert may be dead"),
        phrase("The setting ADMIN_URL is needed: {why}.", why=why),
    )


def warnings_about(form: Form, marks: list[str]) -> list[str]:
    """Warn whoever has given the form these urgent marks if a department has no channel."""
    unserved = _without_channel(form.groups.all()) if marks else []
    return [_advice_on(unserved)] if unserved else []


class ChannelWatch:
    """Logs which departments lack a channel, whenever that changes. No alert could report it."""

    def __init__(self) -> None:
        self._look_at = 0.0
        self._logged = ""

    def __call__(self) -> None:
        if time.monotonic() < self._look_at:
            return
        vital = urgent_channels()
        self._look_at = time.monotonic() + LOOK_EVERY_SECONDS
        advice = "" if vital.is_well else vital.advice
        if advice and advice != self._logged:
            logger.error("%s", advice)
        self._logged = advice


def _without_channel(groups: Iterable[Group]) -> list[str]:
    routes = Routes()
    return [group.code for group in groups if not routes.delays(group.pk)]


def _advice_on(codes: list[str]) -> str:
    return phrase(
        "Nobody is alerted to an urgent answer in {departments}: it shows only on the dashboard. "
        "Have an alert channel added, or URGENT_ALERT_URLS set.",
        departments=", ".join(codes),
    )
