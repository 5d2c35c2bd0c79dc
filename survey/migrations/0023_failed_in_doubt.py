from django.db import migrations, models

# Until now, only the end of a notice's note said so.
MARK_DOUBTS = """
UPDATE survey_notice SET failed_in_doubt = true
WHERE state = 'FAILED' AND note LIKE '%An earlier try may have reached the patient.'
"""


class Migration(migrations.Migration):
    dependencies = [("survey", "0022_codes_and_line_breaks")]

    operations = [
        migrations.AddField(
            model_name="notice",
            name="failed_in_doubt",
            field=models.BooleanField(
                db_default=False, help_text="It failed, but an earlier try may have arrived."
            ),
        ),
        migrations.RunSQL(MARK_DOUBTS, migrations.RunSQL.noop),
    ]
