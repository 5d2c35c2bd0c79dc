"""Why a notice that is due may not go out yet. The schedule and the sender both ask here."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Now
from django.utils import timezone

from inbox import topics
from inbox.ledger import prepared
from inbox.models import Box, Message
from survey.models import Notice, Schedule
from survey.notices import provider

TOPIC = "notices"
TOO_RECENT = "The last notice was too recent"
IS_PAUSED = f"SELECT 1 FROM inbox_pause WHERE topic = '{TOPIC}'"


def hold_on_all() -> str:
    if provider.configured() is None:
        return "No notice provider is set"
    if any(prepared.run(IS_PAUSED)):
        return "Notices are paused"
    if quiet_until := end_of_quiet_hours():
        return f"Quiet hours, until {quiet_until:%H:%M}"
    return ""


def end_of_quiet_hours() -> datetime | None:
    now = timezone.localtime()
    hours = settings.ENV.QUIET_HOURS
    if not hours or not hours.include(now):
        return None
    end = datetime.combine(now.date(), hours.end, now.tzinfo)
    return end if end > now else end + timedelta(days=1)


def with_holds(rows: QuerySet[Schedule] | QuerySet[Notice]) -> QuerySet:
    """Adds `hold`: why its survey's next notice waits, or blank."""
    open_message = Message.objects.current().filter(
        topic__in=topics.names_in(Box.INBOX), subject=OuterRef("assignment__subject")
    )
    reasons = [
        When(Exists(open_message), then=Value("A message about the survey is still open")),
        When(Q(assignment__form__questionnaire=None), then=Value("The form has no questions")),
    ]
    if minutes := settings.ENV.NOTICE_MIN_INTERVAL_MINUTES:
        recent = Notice.objects.filter(
            assignment=OuterRef("assignment"),
            accepted_at__gt=Now() - timedelta(minutes=minutes),
            revoked_at=None,  # one sent to a wrong number has not bothered this patient
        )
        reasons.append(When(Exists(recent), then=Value(TOO_RECENT)))
    return rows.annotate(hold=Case(*reasons, default=Value(""), output_field=TextField()))


def hold_on(assignment_id: int) -> str:
    own = with_holds(Schedule.objects.filter(pk=assignment_id)).values_list("hold", flat=True)
    return hold_on_all() or own.first() or ""
