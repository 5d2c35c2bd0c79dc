"""How the backups are doing. The keeper notes it in the database, and every monitor reads it there.

No web process looks at the folder itself, since a network disk that hangs would hold it up.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum

from django.conf import settings
from django.utils import timezone

from inbox.console.dashboard import Banner
from inbox.models import Heartbeat
from inbox.monitoring.alert_conditions import describe_last_success
from inbox.monitoring.vitals import OK, Vital
from inbox.phrases import phrase, phrase_in, recipes_of, worded

LOG_LATE_AFTER = timedelta(minutes=1)
LONGEST_COPY = timedelta(hours=3)
FEWEST_COPIES_KEPT = 7


class Part(StrEnum):
    """Each names a heartbeat, and all but the last name a vital sign."""

    LOG = "backup_log"
    COPY = "backup_copy"
    CHECK = "backup_check"
    PLACE = "backup_place"  # its problem is advice, and no fault


FAILING = {
    Part.LOG: phrase("New changes are not being backed up"),
    Part.COPY: phrase("The backup's copy of the database is late or failing"),
    Part.CHECK: phrase("The trial restore of the backup is late or failing"),
}


def kept_for() -> timedelta:
    return timedelta(days=settings.ENV.BACKUP_KEEP_DAYS)


def copy_interval() -> timedelta:
    return min(timedelta(days=1), kept_for() / FEWEST_COPIES_KEPT)


def expect_from_now() -> None:
    """The time during which `up` was stopped makes no part late."""
    for part in Part:
        Heartbeat.objects.update_or_create(chore=part, defaults={"expected_since": timezone.now()})


def forget() -> None:
    Heartbeat.objects.filter(chore__in=Part).delete()


def note_success(part: Part, at: datetime) -> None:
    Heartbeat.objects.filter(chore=part).update(at=at, problem="", phrases=None)


def note_problem(part: Part, problem: str) -> bool:
    """Return whether the part had been well until now."""
    beat = Heartbeat.objects.filter(chore=part)
    was_well = beat.filter(problem="").exists()
    beat.update(problem=problem, phrases=recipes_of(problem=problem))
    return was_well


def measure(part: Part) -> Vital | None:
    """Each part is a vital sign of its own, so that one's alert cannot hide another's.

    None if `up` does not back this database up.
    """
    beat = Heartbeat.objects.filter(chore=part).first()
    if beat is None:
        return None
    state, advice = OK, ""
    if beat.problem:
        state = "failing"
        advice = phrase("{cause}. Call an engineer.", cause=phrase_in(beat, "problem"))
    elif _is_late(part, beat):
        state, advice = "late", describe_last_success(beat.at)
    figures = {f"{part}_timestamp_seconds": beat.at.timestamp() if beat.at else 0}
    return Vital(part.value, state, FAILING[part], advice, figures=figures)


def _is_late(part: Part, beat: Heartbeat) -> bool:
    allowed = LOG_LATE_AFTER if part is Part.LOG else copy_interval() + LONGEST_COPY
    return bool(timezone.now() - max(beat.at or beat.expected_since, beat.expected_since) > allowed)


def banners() -> Iterator[Banner]:
    for beat in Heartbeat.objects.filter(chore=Part.PLACE).exclude(problem=""):
        yield Banner("warn", worded(phrase_in(beat, "problem")), "")
