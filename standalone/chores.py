"""Beat's schedule, written from the settings each time a beat starts."""

from django.conf import settings
from django.db import transaction
from django_celery_beat.models import CrontabSchedule, IntervalSchedule, PeriodicTask

from inbox import ledger

EVERY_SWEEP = {  # the task, and its queue
    "inbox.sweep": "chores",
    "inbox.watch": "chores",
    "survey.queue_notices": "chores",
    "survey.follow_notices": "notices",
}


@transaction.atomic
def write_schedule() -> None:
    ledger.lock("beat's schedule")  # two beats may start at once
    seconds = settings.ENV.INBOX_SWEEP_SECONDS
    # An interval is a whole number. Half a second would become zero, and beat would spin.
    in_whole_seconds = seconds % 1 == 0 or seconds > 60
    interval, _ = IntervalSchedule.objects.get_or_create(
        every=round(seconds if in_whole_seconds else seconds * 1_000_000),
        period=IntervalSchedule.SECONDS if in_whole_seconds else IntervalSchedule.MICROSECONDS,
    )
    for task, queue in EVERY_SWEEP.items():
        # They expire, so that a worker coming back does not first work off a day of sweeps.
        _write(task, queue=queue, interval=interval, expire_seconds=max(60, round(seconds)))
    nightly, _ = CrontabSchedule.objects.get_or_create(
        minute="30", hour="3", timezone=settings.TIME_ZONE
    )
    _write("inbox.purge", queue="chores", crontab=nightly)


def _write(task: str, **options: object) -> None:
    defaults = {"task": task, "enabled": True, **options}
    PeriodicTask.objects.update_or_create(name=task, defaults=defaults)
