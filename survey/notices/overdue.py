"""A notice that is held has no row in the outbox yet, so no row's age would bring it to light."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from inbox.monitoring.alert_conditions import Condition
from inbox.phrases import counted, phrase
from survey.models import Notice, Task
from survey.notices import holds, limits, scheduling

KEY = "notices:overdue"


def conditions(known: set[str]) -> Iterator[Condition]:
    now, quiet_hours = timezone.localtime(), settings.ENV.QUIET_HOURS
    too_long_ago = now - timedelta(minutes=settings.ENV.ALERT_OPEN_MINUTES)
    # Waiting through the night is as planned. But nightfall is no recovery either.
    if KEY not in known and quiet_hours and any(map(quiet_hours.include, (now, too_long_ago))):
        return
    late = holds.with_holds(scheduling.due().filter(due_at__lt=too_long_ago))
    if (
        oldest := late.exclude(hold__in=[holds.TOO_RECENT, holds.DAILY_LIMIT])
        .order_by("due_at")
        .first()
    ):
        detail = phrase(
            "The oldest was due at {time}. {why}.",
            time=f"{timezone.localtime(oldest.due_at):%Y-%m-%d %H:%M}",
            why=holds.hold_on(oldest.pk) or phrase("Others are ahead of it"),
        )
        yield Condition(KEY, phrase("Notices are overdue"), detail)


def held_back(known: set[str]) -> Iterator[Condition]:
    """More notices were asked for than a phone is sent, which may be a fault at the hospital."""
    env, now = settings.ENV, timezone.now()
    due = scheduling.few_due()
    reminders = Notice.objects.filter(
        remind_at__lte=now, revoked_at=None, assignment__task__status=Task.Status.OPEN
    )
    rules: list[tuple[str, Callable[[], Q], list[QuerySet]]] = [
        ("NOTICE_DAILY_LIMIT", limits.is_used_up, [due, reminders]),
        ("NOTICE_MIN_INTERVAL_MINUTES", limits.is_too_recent, [due]),
    ]
    for setting, is_held, waiting in rules:
        if getattr(env, setting) and (
            count := sum(each.filter(is_held()).count() for each in waiting)
        ):
            title = phrase("{setting} holds notices back", setting=setting)
            detail = counted(
                "{count} notice waits. Check that the hospital meant to send it.",
                "{count} notices wait. Check that the hospital meant to send them.",
                count,
            )
            yield Condition(f"notices:{setting}", title, detail)
