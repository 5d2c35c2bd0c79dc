"""Beat's schedule, written from the apps' chores each time a beat starts."""

from django.conf import settings
from django.db import transaction
from django_celery_beat.models import CrontabSchedule, IntervalSchedule, PeriodicTask

from inbox import ledger
from inbox.background import chores
from inbox.models import Heartbeat


@transaction.atomic
def write() -> None:
    ledger.lock("beat's schedule")  # two beats may start at once
    for chore in chores.list_registered():
        row = {"task": chore.name, "queue": chore.queue, "enabled": True, **_timing(chore)}
        PeriodicTask.objects.update_or_create(name=chore.name, defaults=row)
        Heartbeat.objects.get_or_create(chore=chore.name)  # so it can be late without ever running


def _timing(chore: chores.Chore) -> dict[str, object]:
    if chore.daily_at:
        daily, _ = CrontabSchedule.objects.get_or_create(
            minute=str(chore.daily_at.minute),
            hour=str(chore.daily_at.hour),
            timezone=settings.TIME_ZONE,
        )
        return {"crontab": daily, "interval": None, "expire_seconds": None}
    seconds = settings.ENV.INBOX_SWEEP_SECONDS
    # An interval is an integer. Half a second would become zero, and beat would spin.
    if seconds % 1 == 0 or seconds > 60:
        every, period = round(seconds), IntervalSchedule.SECONDS
    else:
        every, period = round(seconds * 1_000_000), IntervalSchedule.MICROSECONDS
    interval, _ = IntervalSchedule.objects.get_or_create(every=every, period=period)
    # The tasks expire, so that a worker coming back does not first work off a day of sweeps.
    return {"crontab": None, "interval": interval, "expire_seconds": max(60, round(seconds))}
