"""Alerts about notices that are held. These have no outbox row whose age would raise one."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from inbox.monitoring.alert_conditions import Condition
from inbox.phrases import code_of, counted, phrase
from survey.models import Notice, Task
from survey.notices import holds, limits, scheduling

KEY = "notices:overdue"


def conditions(known: set[str]) -> Iterator[Condition]:
    now, quiet_hours = timezone.localtime(), settings.ENV.QUIET_HOURS
    too_long_ago = now - timedelta(minutes=settings.ENV.ALERT_OPEN_MINUTES)
    is_quiet = quiet_hours and (quiet_hours.include(now) or quiet_hours.include(too_long_ago))
    if is_quiet and KEY not in known:  # quiet hours raise no alert, but they end none either
        return
    late = holds.with_holds(scheduling.due().filter(due_at__lt=too_long_ago))
    late = late.exclude(hold__in=[code_of(holds.TOO_RECENT), code_of(holds.DAILY_LIMIT)])
    if oldest := late.order_by("due_at").first():
        detail = phrase(
            "The oldest was due at {time}. {why}.",
            time=f"{timezone.localtime(oldest.due_at):%Y-%m-%d %H:%M}",
            why=holds.why_waiting(oldest.pk) or phrase("Others are ahead of it"),
        )
        yield Condition(KEY, phrase("Notices are overdue"), detail)


def limit_conditions(known: set[str]) -> Iterator[Condition]:
    """Alert when a limit holds notices back, since the hospital may have sent them by mistake."""
    due = scheduling.due_by_index()
    if settings.ENV.NOTICE_DAILY_LIMIT:
        reminders = Notice.objects.filter(
            remind_at__lte=timezone.now(),
            revoked_at=None,
            assignment__task__status=Task.Status.OPEN,
        )
        if count := sum(rows.filter(limits.is_used_up()).count() for rows in (due, reminders)):
            yield _held_by("NOTICE_DAILY_LIMIT", count)
    if settings.ENV.NOTICE_MIN_INTERVAL_MINUTES:
        count = due.filter(limits.is_too_recent()).count()
        if count:
            yield _held_by("NOTICE_MIN_INTERVAL_MINUTES", count)


def _held_by(setting: str, count: int) -> Condition:
    title = phrase("{setting} holds notices back", setting=setting)
    detail = counted(
        "{count} notice waits. Check that the hospital meant to send it.",
        "{count} notices wait. Check that the hospital meant to send them.",
        count,
    )
    return Condition(f"notices:{setting}", title, detail)
