"""Keys the recipe of a notice's note by its column in place of its English."""

from django.db import migrations, models

BY_COLUMN = """
UPDATE survey_notice
SET phrases = nullif(
    jsonb_strip_nulls(jsonb_build_object('note', coalesce(phrases -> note, phrases -> 'note'))), '{}'
)
WHERE phrases IS NOT NULL
"""


class Migration(migrations.Migration):
    dependencies = [("survey", "0019_patients_details")]

    operations = [
        migrations.AlterField(
            "questionnaire",
            "urgent_answers",
            models.JSONField(default=list, help_text="Marks, such as `mood=c3` or `pain>=8`."),
        ),
        migrations.RunSQL(BY_COLUMN, migrations.RunSQL.noop),
    ]
