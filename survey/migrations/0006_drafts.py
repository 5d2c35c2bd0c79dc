import django.db.models.deletion
from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("django_celery_beat", "0001_initial"),
        ("survey", "0005_withdrawn_surveys"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="survey.assignment",
                    ),
                ),
                (
                    "content",
                    inbox.crypto.fields.Sealed(help_text="The page's fields, as she typed them."),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="questionnaire",
            name="is_waiting",
            field=models.BooleanField(db_default=False, help_text="No patient has seen it yet."),
        ),
        migrations.AlterField(
            model_name="questionnaire",
            name="urgent_answers",
            field=models.JSONField(default=list, help_text="See `survey.questions.urgency`."),
        ),
        migrations.AddConstraint(
            model_name="questionnaire",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_waiting", True)),
                fields=("form",),
                name="one_waiting_version",
            ),
        ),
        migrations.AddField(
            model_name="draft",
            name="questionnaire",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to="survey.questionnaire"
            ),
        ),
        # Earlier releases know neither a version that waits nor the drafts' chore.
        migrations.RunSQL(
            migrations.RunSQL.noop,
            [
                "SET CONSTRAINTS ALL IMMEDIATE",
                "DELETE FROM survey_questionnaire WHERE is_waiting",
                "DELETE FROM django_celery_beat_periodictask WHERE name = 'survey.discard_drafts'",
            ],
        ),
    ]
