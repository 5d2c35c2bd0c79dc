"""Why a notice that is due may not go out yet. The schedule and the sender both ask here."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Case, OuterRef, Q, QuerySet, TextField, Value, When
from django.utils import timezone

from inbox import topics
from inbox.ledger import prepared
from inbox.models import Box, Message
from inbox.phrases import coded
from survey.models import Notice, Schedule
from survey.models.subqueries import has_any
from survey.notices import limits, provider
from survey.patients import messages

TOPIC = "notices"
IS_PAUSED = f"SELECT 1 FROM inbox_pause WHERE topic = '{TOPIC}'"

NO_PROVIDER = coded("no_notice_provider", "No notice provider is set")()
PAUSED = coded("notices_paused", "Notices are paused")()
QUIET_HOURS = coded("quiet_hours", "Quiet hours, until {time}")
MESSAGE_OPEN = coded("survey_message_open", "A message about the survey is still open")()
NO_QUESTIONS = coded("form_without_questions", "The form has no questions")()
TOO_RECENT = coded("notice_too_recent", "The last notice was too recent")()
PATIENT_CHANGING = coded("patient_message_open", "A message about the patient is still open")()
DAILY_LIMIT = coded("daily_limit", "The mobile number has had its notices for the day")()
_OF_ONE_SURVEY: dict[str, str] = {
    each: each for each in (MESSAGE_OPEN, PATIENT_CHANGING, NO_QUESTIONS, TOO_RECENT, DAILY_LIMIT)
}
ACCOUNT = "assignment__recipient__account"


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


def with_holds(rows: QuerySet[Schedule] | QuerySet[Notice], is_queued: bool = False) -> QuerySet:
    """Adds `hold`: why its survey's next notice waits, or blank.

    A notice that `is_queued` has been counted against the daily limit already.
    """
    open_message = Message.objects.current().filter(
        topic__in=topics.names_in(Box.INBOX), subject=OuterRef("assignment__subject")
    )
    is_lagging = Q(**{f"{ACCOUNT}__has_lagging_surveys": True})
    is_changing = is_lagging | messages.is_any_open(f"{ACCOUNT}__patient_key")
    reasons = [
        When(has_any(open_message), then=Value(MESSAGE_OPEN)),
        When(is_changing, then=Value(PATIENT_CHANGING)),
        When(Q(assignment__form__questionnaire=None), then=Value(NO_QUESTIONS)),
    ]
    if settings.ENV.NOTICE_MIN_INTERVAL_MINUTES:
        reasons.append(When(limits.is_too_recent(), then=Value(TOO_RECENT)))
    if settings.ENV.NOTICE_DAILY_LIMIT and not is_queued:
        is_unqueued = Q(notice=None) if rows.model is Schedule else Q()
        reasons.append(When(is_unqueued & limits.is_used_up(), then=Value(DAILY_LIMIT)))
    return rows.annotate(hold=Case(*reasons, default=Value(""), output_field=TextField()))


def as_cause(hold: str) -> str:
    """The database gives back only the English of `with_holds`."""
    return _OF_ONE_SURVEY.get(hold, hold)


def hold_on(assignment_id: int) -> str:
    own = with_holds(Schedule.objects.filter(pk=assignment_id)).values_list("hold", flat=True)
    return hold_on_all() or as_cause(own.first() or "")
