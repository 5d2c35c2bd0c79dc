"""What is worth an alert. Titles and counts only: nothing here knows a patient."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from inbox.models import Box, Message, Status
from inbox.models.message import BOX_NAMES
from inbox.monitoring import services, status, vitals
from inbox.phrases import counted, joined, phrase, phrase_in

MOST_CAUSES = 20
LONGEST_GATHERING = timedelta(minutes=1)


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


def find_present(known: set[str]) -> list[Condition]:
    """Find the conditions that hold now. `known` has the keys of those alerted already."""
    topics = status.topics()
    return [
        *_dead(known),
        *_old_backlogs(topics),
        *_stalled_rows(topics),
        *_troubled_chores(),
        *_open_breakers(known),
        *_silence(known),
        *_unwell_vitals(),
        *(condition for source in SOURCES for condition in source(known)),
    ]


def _dead(known: set[str]) -> Iterator[Condition]:
    now = timezone.now()
    lull = timedelta(seconds=2 * settings.ENV.INBOX_SWEEP_SECONDS)
    groups = {f"dead:{group.box}:{group.cause}": group for group in status.dead_by_cause()}
    known_first = sorted(groups, key=lambda key: key not in known)
    for key in known_first[:MOST_CAUSES]:
        group = groups[key]
        # Let a wave of failures finish, so that its one alert has the full count.
        still_coming = now - group.latest < lull and now - group.since < LONGEST_GATHERING
        if key in known or not still_coming:
            yield Condition(key, group.cause, _how_many_failed(group), "admin:failures")


def _how_many_failed(group: status.DeadGroup) -> str:
    retrying = Message.objects.filter(
        status__in=[Status.FAILED, Status.PROCESSING], box=group.box, cause=group.cause
    ).count()
    if retrying:
        return phrase(
            "{count} messages in the {box} failed, {dead} of them for good so far.",
            count=group.rows + retrying,
            box=BOX_NAMES[group.box],
            dead=group.rows,
        )
    return counted(
        "{count} message in the {box} failed and is DEAD.",
        "{count} messages in the {box} failed and are DEAD.",
        group.rows,
        box=BOX_NAMES[group.box],
    )


def _old_backlogs(topics: list[status.TopicState]) -> Iterator[Condition]:
    for state in topics:
        minutes = state.oldest_due_seconds / 60
        if minutes > settings.ENV.ALERT_BACKLOG_MINUTES:
            title = phrase("{topic}: the backlog is growing old", topic=state.topic.label)
            detail = phrase(
                "{count} open; the oldest has been due for {minutes} min.",
                count=state.open,
                minutes=round(minutes),
            )
            paused = phrase("The topic is paused.") if state.paused_since else ""
            yield Condition(f"backlog:{state.topic.name}", title, joined(" ", [detail, paused]))


def _stalled_rows(topics: list[status.TopicState]) -> Iterator[Condition]:
    for state in topics:
        if state.is_stalled and (row := state.oldest_open):
            title = phrase("{topic}: a row has been open for too long", topic=state.topic.label)
            detail = phrase(
                "{count} open; the oldest, {row}, has been open for {minutes} min.",
                count=state.open,
                row=row,
                minutes=round(state.oldest_open_seconds / 60),
            )
            cause = phrase_in(row, "cause")
            yield Condition(f"open:{state.topic.name}", title, _with_cause(detail, cause))


def _troubled_chores() -> Iterator[Condition]:
    for state in status.chores():
        if state.is_in_trouble:
            title = phrase("{chore} is late or failing", chore=state.chore.label)
            detail = describe_last_success(state.went_well_at)
            yield Condition(f"chore:{state.chore.name}", title, _with_cause(detail, state.problem))


def describe_last_success(at: datetime | None) -> str:
    if at is None:
        return phrase("It never went well.")
    return phrase("It last went well at {time}.", time=f"{timezone.localtime(at):%Y-%m-%d %H:%M}")


def _with_cause(detail: str, cause: str) -> str:
    return joined("", [detail, " ", cause, "."]) if cause else detail


def _open_breakers(known: set[str]) -> Iterator[Condition]:
    for state in services.states():
        breaker, key = state.breaker, f"breaker:{state.breaker.service}"
        # A service has not recovered just because nothing needs it any more.
        lasts = key in known and breaker.opened_at and not state.answers_others
        if lasts or state.condition == services.Condition.AWAY:
            title = phrase("{service}: the breaker is open", service=state.label)
            parked = counted(
                "{count} message is parked until it is back.",
                "{count} messages are parked until it is back.",
                Message.objects.filter(parked_for=breaker.service).count(),
            )
            yield Condition(key, title, joined(" ", [state.last_problem, parked]))


def _unwell_vitals() -> Iterator[Condition]:
    for vital in vitals.measure_all():
        if not vital.is_well:
            yield Condition(f"vital:{vital.name}", vital.headline, vital.advice, vital.screen)


def _silence(known: set[str]) -> Iterator[Condition]:
    env, now = settings.ENV, timezone.localtime()
    if not env.ALERT_SILENCE_MINUTES:
        return
    since = now - timedelta(minutes=env.ALERT_SILENCE_MINUTES)
    # With the rollback switch on, only results leave a row.
    rows = Message.objects.filter(box=Box.INBOX if env.INBOX_ENABLED else Box.OUTBOX)
    latest = rows.order_by("-id").values_list("received_at", flat=True).first()
    # Once alerted, the silence ends with a message, not with the working day.
    expected = "silence" in known or (_is_working_time(since) and _is_working_time(now))
    if expected and (latest is None or latest < since):
        detail = phrase(
            "0 messages in the last {minutes} min.", minutes=f"{env.ALERT_SILENCE_MINUTES:g}"
        )
        yield Condition("silence", phrase("The feed has gone silent"), detail)


def _is_working_time(moment: datetime) -> bool:
    hours = settings.ENV.ALERT_WORKING_HOURS
    return hours is None or (moment.weekday() < 5 and hours.include(moment))
