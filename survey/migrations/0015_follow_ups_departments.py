"""Gives each follow-up its survey's department, and removes the chore that repeated alerts."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0014_departments_and_channels"),
        ("inbox", "0010_alerts_leave_the_outbox"),
        ("django_celery_beat", "0001_initial"),
    ]

    operations = [
        migrations.RunSQL(
            [
                "UPDATE survey_followup SET group_id = survey.group_id "
                "FROM survey_assignment AS survey WHERE survey.id = assignment_id",
                "DELETE FROM django_celery_beat_periodictask WHERE name = 'survey.repeat_alerts'",
                "DELETE FROM inbox_heartbeat WHERE chore = 'survey.repeat_alerts'",
            ],
            migrations.RunSQL.noop,
        )
    ]
