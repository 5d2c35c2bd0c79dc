"""What is worth an alert. Titles and counts only: nothing here knows a patient."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from inbox.models import Box, Message, Status
from inbox.monitoring import services, status

MOST_CAUSES = 20
LONGEST_GATHERING = timedelta(minutes=1)
OWN_TOPIC = "alerts"


@dataclass(frozen=True)
class Condition:
    key: str
    title: str
    detail: str
    screen: str = "admin:index"

    @property
    def link(self) -> str:
        return f"{settings.ADMIN_URL}{reverse(self.screen)}"


SOURCES: list[Callable[[set[str]], Iterator[Condition]]] = []  # other apps add theirs


def present(known: set[str]) -> list[Condition]:
    """`known` holds the keys of those that have been alerted already."""
    topics = status.topics()
    return [
        *_dead(known),
        *_old_backlogs(topics),
        *_stalled_rows(topics),
        *_troubled_chores(),
        *_open_breakers(known),
        *_silence(known),
        *(condition for source in SOURCES for condition in source(known)),
    ]


def _dead(known: set[str]) -> Iterator[Condition]:
    now = timezone.now()
    lull = timedelta(seconds=2 * settings.ENV.INBOX_SWEEP_SECONDS)
    groups = {f"dead:{group['box']}:{group['cause']}": group for group in status.dead_by_cause()}
    for key in sorted(groups, key=lambda key: key not in known)[:MOST_CAUSES]:
        group = groups[key]
        # Let a wave of failures finish, so that its one alert has the whole count.
        still_coming = now - group["latest"] < lull and now - group["since"] < LONGEST_GATHERING
        if still_coming and key not in known:
            continue
        retrying = Message.objects.filter(
            status__in=[Status.FAILED, Status.PROCESSING], box=group["box"], cause=group["cause"]
        ).count()
        detail = f"{group['rows'] + retrying} message(s) in the {group['box']} failed"
        detail += f", {group['rows']} of them for good so far." if retrying else " and are DEAD."
        yield Condition(key, group["cause"], detail, "admin:failures")


def _old_backlogs(topics: list[status.TopicState]) -> Iterator[Condition]:
    for state in topics:
        minutes = state.oldest_due_seconds / 60
        if minutes > settings.ENV.ALERT_BACKLOG_MINUTES and state.topic.name != OWN_TOPIC:
            detail = f"{state.open} open; the oldest has been due for {minutes:.0f} min."
            paused = " The topic is paused." if state.paused_since else ""
            title = f"{state.topic.label}: the backlog is growing old"
            yield Condition(f"backlog:{state.topic.name}", title, detail + paused)


def _stalled_rows(topics: list[status.TopicState]) -> Iterator[Condition]:
    for state in topics:
        if state.is_stalled and (row := state.oldest_open):
            minutes = state.oldest_open_seconds / 60
            detail = f"{state.open} open; the oldest, {row}, has been open for {minutes:.0f} min."
            cause = f" {row.cause}." if row.cause else ""
            title = f"{state.topic.label}: a row has been open for too long"
            yield Condition(f"open:{state.topic.name}", title, detail + cause)


def _troubled_chores() -> Iterator[Condition]:
    for state in status.chores():
        if state.is_in_trouble:
            at = state.went_well_at and timezone.localtime(state.went_well_at)
            detail = f"It last went well at {at:%Y-%m-%d %H:%M}." if at else "It never went well."
            problem = f" {state.problem}." if state.problem else ""
            title = f"{state.chore.label} is late or failing"
            yield Condition(f"chore:{state.chore.name}", title, detail + problem)


def _open_breakers(known: set[str]) -> Iterator[Condition]:
    for state in services.states():
        breaker, key = state.breaker, f"breaker:{state.breaker.service}"
        # That nothing needs it any more is no recovery.
        lasts = key in known and breaker.opened_at and not state.answers_others
        if (lasts or state.condition == services.Condition.AWAY) and breaker.service != OWN_TOPIC:
            parked = Message.objects.filter(parked_for=breaker.service).count()
            yield Condition(
                key,
                f"{state.label}: the breaker is open",
                f"{breaker.last_problem} {parked} message(s) are parked until it is back.",
            )


def _silence(known: set[str]) -> Iterator[Condition]:
    env, now = settings.ENV, timezone.localtime()
    if not env.ALERT_SILENCE_MINUTES:
        return
    since = now - timedelta(minutes=env.ALERT_SILENCE_MINUTES)
    # With the rollback switch on, only results leave one.
    rows = Message.objects.filter(box=Box.INBOX if env.INBOX_ENABLED else Box.OUTBOX)
    rows = rows.exclude(topic=OWN_TOPIC)
    latest = rows.order_by("-id").values_list("received_at", flat=True).first()
    # Once alerted, it ends with a message, not with the working day.
    expected = "silence" in known or (_is_working_time(since) and _is_working_time(now))
    if expected and (latest is None or latest < since):
        detail = f"0 messages in the last {env.ALERT_SILENCE_MINUTES:g} min."
        yield Condition("silence", "The feed has gone silent", detail)


def _is_working_time(moment: datetime) -> bool:
    hours = settings.ENV.ALERT_WORKING_HOURS
    return hours is None or (moment.weekday() < 5 and hours.include(moment))
