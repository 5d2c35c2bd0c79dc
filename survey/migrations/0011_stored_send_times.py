"""Gives the surveys whose time is still to come that time, and ends those that are never due."""

from datetime import UTC, datetime

from django.db import migrations
from django.db.migrations.state import StateApps
from django.db.models import F
from django.utils import timezone

# A survey's validity has always counted from its time.
REMEMBER_TIMES = """
UPDATE survey_schedule AS schedule
SET opens_at = coalesce(schedule.due_at, task.expires_at - survey.valid_for)
FROM survey_task AS task JOIN survey_assignment AS survey ON survey.id = task.assignment_id
WHERE schedule.assignment_id = survey.id AND task.expires_at - survey.valid_for > now()
  AND task.status <> 'CANCELLED'
"""
# A link waits for the survey's time, so it must last until then.
EXTEND_LINKS = """
UPDATE survey_notice AS notice SET expires_at = task.expires_at
FROM survey_task AS task JOIN survey_schedule AS schedule USING (assignment_id)
WHERE notice.assignment_id = task.assignment_id AND schedule.opens_at > now()
  AND notice.revoked_at IS NULL AND notice.expires_at > now()
"""
CENTURYS_LAST_DAY = datetime(2099, 12, 31)  # noqa: DTZ001 (it is local)
STORED_FOR_NEVER = datetime(9000, 1, 1, tzinfo=UTC)


def end_distant_times(apps: StateApps, schema_editor: object) -> None:
    schedules = apps.get_model("survey", "Schedule").objects
    tasks = apps.get_model("survey", "Task").objects
    distant = schedules.filter(opens_at__gte=timezone.make_aware(CENTURYS_LAST_DAY))
    for schedule in distant.annotate(valid_for=F("assignment__valid_for")).iterator():
        local = timezone.localtime(schedule.opens_at)
        ends_a_century = (local.year % 100, local.month, local.day) == (99, 12, 31)
        if ends_a_century or schedule.opens_at == STORED_FOR_NEVER:
            schedule.timing = "never"
        else:
            schedule.timing = "unreadable"
            schedule.unread_time = f"{local:%Y-%m-%d %H:%M}" if schedule.due_at else None
        schedule.opens_at = schedule.due_at = None
        schedule.save()
        tasks.filter(pk=schedule.pk).update(expires_at=timezone.now() + schedule.valid_for)


class Migration(migrations.Migration):
    dependencies = [("survey", "0010_send_times")]

    operations = [
        migrations.RunSQL(REMEMBER_TIMES, migrations.RunSQL.noop),
        migrations.RunPython(end_distant_times, migrations.RunPython.noop),
        migrations.RunSQL(EXTEND_LINKS, migrations.RunSQL.noop),
    ]
