"""Why a notice that is due may not go out yet. Both queueing and sending ask here."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Case, F, OuterRef, Q, QuerySet, TextField, Value, When
from django.utils import timezone

from inbox import topics
from inbox.ledger import prepared
from inbox.models import Box, Message
from inbox.phrases import code_of, coded
from survey.models import Enrolment, Notice, Schedule
from survey.models.subqueries import has_any
from survey.notices import limits, provider
from survey.patients import messages

TOPIC = "notices"
IS_PAUSED = f"SELECT 1 FROM inbox_pause WHERE topic = '{TOPIC}'"
ACCOUNT = "assignment__recipient__account"

NO_PROVIDER = coded("no_notice_provider", "No notice provider is set")()
PAUSED = coded("notices_paused", "Notices are paused")()
QUIET_HOURS = coded("quiet_hours", "Quiet hours, until {time}")

# Why one survey's notice waits. A query gives the cause's code, which is called a hold.
SURVEY_MESSAGE = coded("survey_message_open", "A message about the survey is still open")()
PATIENT_MESSAGE = coded("patient_message_open", "A message about the patient is still open")()
PLAN_CHANGED = coded("plan_changed", "The plan has changed, and the survey has yet to follow")()
NO_QUESTIONS = coded("form_without_questions", "The form has no questions")()
TOO_RECENT = coded("notice_too_recent", "The last notice was too recent")()
DAILY_LIMIT = coded("daily_limit", "The mobile number has had its notices for the day")()
CAUSES = {
    code_of(cause): cause
    for cause in (
        SURVEY_MESSAGE,
        PATIENT_MESSAGE,
        PLAN_CHANGED,
        NO_QUESTIONS,
        TOO_RECENT,
        DAILY_LIMIT,
    )
}
# Only the last check finds this cause, since it has to read sealed messages.
NEWS_WAITING = coded(
    "patient_news_waiting", "An open or DEAD dispatch tells of the patient's new number or death"
)()


def why_all_wait() -> str:
    """The cause that keeps every notice waiting, or a blank."""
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
    """Annotate each row with `hold`: the code of the cause that holds its notice, or a blank.

    A notice that `is_queued` has been counted against the daily limit already.
    """
    open_message = Message.objects.current().filter(
        topic__in=topics.names_in(Box.INBOX), subject=OuterRef("assignment__subject")
    )
    is_lagging = Q(**{f"{ACCOUNT}__has_lagging_surveys": True})
    is_changing = is_lagging | messages.is_any_open(f"{ACCOUNT}__patient_key")
    outdated = Enrolment.objects.filter(
        pk=OuterRef("assignment__enrolment"), revision__lt=F("plan__revision")
    )
    reasons = [
        When(has_any(open_message), then=Value(code_of(SURVEY_MESSAGE))),
        When(is_changing, then=Value(code_of(PATIENT_MESSAGE))),
        When(has_any(outdated), then=Value(code_of(PLAN_CHANGED))),
        When(Q(assignment__form__questionnaire=None), then=Value(code_of(NO_QUESTIONS))),
    ]
    if settings.ENV.NOTICE_MIN_INTERVAL_MINUTES:
        reasons.append(When(limits.is_too_recent(), then=Value(code_of(TOO_RECENT))))
    if settings.ENV.NOTICE_DAILY_LIMIT and not is_queued:
        is_unqueued = Q(notice=None) if rows.model is Schedule else Q()
        reasons.append(When(is_unqueued & limits.is_used_up(), then=Value(code_of(DAILY_LIMIT))))
    return rows.annotate(hold=Case(*reasons, default=Value(""), output_field=TextField()))


def cause_of(hold: str) -> str:
    return CAUSES[hold] if hold else ""


def why_waiting(survey_id: int) -> str:
    """The cause that keeps the survey's notice waiting, or a blank."""
    schedule = with_holds(Schedule.objects.filter(pk=survey_id))
    return why_all_wait() or cause_of(schedule.values_list("hold", flat=True).first() or "")
