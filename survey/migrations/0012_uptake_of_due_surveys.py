from django.db import migrations, models

# The totals gain a stage, so they are emptied, and the chore counts every survey again.
COUNT_AFRESH = """
TRUNCATE survey_uptaketotal, survey_uptakeshare;
INSERT INTO survey_uptakechange (survey) SELECT id FROM survey_assignment;
"""
# Whether a dropped notice makes its survey due depends on whether the survey still wants it.
NOTE_UNWANTED = """
CREATE OR REPLACE TRIGGER uptake_changed AFTER UPDATE OF notice_id ON survey_schedule FOR EACH ROW
WHEN (OLD.notice_id IS NOT NULL AND OLD.notice_id IS DISTINCT FROM NEW.notice_id)
EXECUTE FUNCTION survey_note_change()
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
        migrations.RunSQL(NOTE_UNWANTED, "DROP TRIGGER uptake_changed ON survey_schedule"),
        migrations.RunSQL(COUNT_AFRESH, COUNT_AFRESH),
    ]
