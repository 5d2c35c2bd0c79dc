from django.db import migrations, models

# The totals gain a stage, so they are emptied, and the chore counts every survey again.
COUNT_AFRESH = """
TRUNCATE survey_uptaketotal, survey_uptakeshare;
INSERT INTO survey_uptakechange (survey) SELECT id FROM survey_assignment;
"""


class Migration(migrations.Migration):
    dependencies = [("survey", "0011_stored_send_times")]

    operations = [
        migrations.AddField(
            model_name="uptakeshare",
            name="is_due",
            field=models.BooleanField(default=False),
            preserve_default=False,
        ),
        migrations.RunSQL(COUNT_AFRESH, COUNT_AFRESH),
    ]
