"""Why a notice that is due may not go out yet. The schedule and the sender both ask here."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Now
from django.utils import timezone

from inbox import topics
from inbox.ledger import prepared
from inbox.models import Box, Message
from inbox.phrases import coded
from survey.models import Notice, Schedule
from survey.notices import provider

TOPIC = "notices"
IS_PAUSED = f"SELECT 1 FROM inbox_pause WHERE topic = '{TOPIC}'"

NO_PROVIDER = coded("no_notice_provider", "No notice provider is set")()
PAUSED = coded("notices_paused", "Notices are paused")()
QUIET_HOURS = coded("quiet_hours", "Quiet hours, until {time}")
MESSAGE_OPEN = coded("survey_message_open", "A message about the survey is still open")()
NO_QUESTIONS = coded("form_without_questions", "The form has no questions")()
TOO_RECENT = coded("notice_too_recent", "The last notice was too recent")()
_OF_ONE_SURVEY: dict[str, str] = {each: each for each in (MESSAGE_OPEN, NO_QUESTIONS, TOO_RECENT)}


def hold_on_all() -> str:
    if provider.configured() is None:
        return NO_PROVIDER
    if any(prepared.run(IS_PAUSED)):
        return PAUSED
    if quiet_until := end_of_quiet_hours():
        return QUIET_HOURS(time=f"{quiet_until:%H:%M}")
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
        When(Exists(open_message), then=Value(MESSAGE_OPEN)),
        When(Q(assignment__form__questionnaire=None), then=Value(NO_QUESTIONS)),
    ]
    if minutes := settings.ENV.NOTICE_MIN_INTERVAL_MINUTES:
        recent = Notice.objects.filter(
            assignment=OuterRef("assignment"),
            accepted_at__gt=Now() - timedelta(minutes=minutes),
            revoked_at=None,  # one sent to a wrong number has not bothered this patient
        )
        reasons.append(When(Exists(recent), then=Value(TOO_RECENT)))
    return rows.annotate(hold=Case(*reasons, default=Value(""), output_field=TextField()))


def as_cause(hold: str) -> str:
    """The database gives back only the English of `with_holds`."""
    return _OF_ONE_SURVEY.get(hold, hold)


def hold_on(assignment_id: int) -> str:
    own = with_holds(Schedule.objects.filter(pk=assignment_id)).values_list("hold", flat=True)
    return hold_on_all() or as_cause(own.first() or "")
