import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import inbox.crypto.fields

# Uptake counts a time point by its form and on its due day, and a move may change both.
NOTE_CHANGES = """
CREATE OR REPLACE TRIGGER uptake_changed
AFTER INSERT OR DELETE OR UPDATE OF subject, registered_at{more}
ON survey_assignment FOR EACH ROW EXECUTE FUNCTION survey_note_own_change()
"""


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0023_failed_in_doubt"),
    ]

    operations = [
        migrations.CreateModel(
            name="Digest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.TextField(help_text="Keyed hash of the channel's URL.")),
                (
                    "due_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "held_until",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        help_text="While a sender is calling.",
                    ),
                ),
                (
                    "trying_since",
                    models.DateTimeField(
                        help_text="Empty once the channel has taken it.", null=True
                    ),
                ),
                ("day", models.DateField()),
                ("is_sent", models.BooleanField(default=False)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "first_revision",
                    models.PositiveIntegerField(help_text="The plan's, at the enrolment."),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        help_text="The plan's, when the surveys last followed."
                    ),
                ),
                (
                    "event",
                    inbox.crypto.fields.Sealed(
                        help_text="The event's time, as in ISO 8601, until wiped.", null=True
                    ),
                ),
                (
                    "is_event_named",
                    models.BooleanField(help_text="If not, a send time stands in for the event."),
                ),
                ("wants_notices", models.BooleanField()),
                ("is_cancelled", models.BooleanField(default=False)),
                (
                    "enrolled_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "excused_until",
                    models.DateTimeField(
                        help_text="The plan was cancelled or declined until then, so nothing was missed.",
                        null=True,
                    ),
                ),
                (
                    "update_at",
                    models.DateTimeField(
                        help_text="When the clock next changes anything.", null=True
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=200, unique=True, verbose_name="code")),
                ("title", models.CharField(max_length=200, verbose_name="title")),
                ("event_name", models.CharField(blank=True, max_length=200)),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts changes of time points."
                    ),
                ),
                (
                    "revised_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
            ],
            options={
                "verbose_name": "plan",
                "verbose_name_plural": "plans",
                "ordering": ["code"],
                "default_permissions": ("view", "add", "change"),
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "missed_at",
                    models.DateTimeField(help_text="When the missed window ended.", null=True),
                ),
                (
                    "content",
                    inbox.crypto.fields.Sealed(
                        help_text="The marks that were met and the words, until wiped.", null=True
                    ),
                ),
                (
                    "opened_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                ("closed_by", models.TextField(default="")),
                (
                    "note",
                    inbox.crypto.fields.Sealed(help_text="What was done, until wiped.", null=True),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="TimePoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("after", models.TextField()),
                (
                    "valid_days",
                    models.FloatField(help_text="If empty, the dispatch's terms apply.", null=True),
                ),
                ("every", models.TextField(default="")),
                ("until", models.TextField(default="")),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="assignment",
            options={
                "default_permissions": ("view",),
                "permissions": [
                    ("void_response", "Can void a patient's response"),
                    ("help_to_answer", "Can give out a link to answer with help"),
                    ("record_decline", "Can record and lift a patient's decline"),
                    ("record_death", "Can record a patient's death, and undo that"),
                    ("change_patient", "Can change a patient's details, and merge patients"),
                    ("read_record", "Can read patients' records, and review their answers"),
                    ("export_responses", "Can export answers, under pseudonyms"),
                    ("export_identifiers", "Can add patients' identifiers to an export"),
                ],
                "verbose_name": "registered survey",
                "verbose_name_plural": "registered surveys",
            },
        ),
        migrations.RemoveConstraint(
            model_name="uptaketotal",
            name="one_total",
        ),
        migrations.AddField(
            model_name="assignment",
            name="due_at",
            field=models.DateTimeField(help_text="When the time point's window opens.", null=True),
        ),
        migrations.AddField(
            model_name="assignment",
            name="timepoint",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.AddField(
            model_name="questionnaire",
            name="review_answers",
            field=models.JSONField(
                db_default=[],
                default=list,
                help_text="Marks that ask for a look on the next working day.",
            ),
        ),
        migrations.AddField(
            model_name="questionnaire",
            name="unreviewed_texts",
            field=models.JSONField(
                db_default=[],
                default=list,
                help_text="The questions whose free text is not reviewed.",
            ),
        ),
        migrations.AddField(
            model_name="uptakeshare",
            name="plan",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="uptakeshare",
            name="timepoint",
            field=models.TextField(db_default=""),
        ),
        migrations.AddField(
            model_name="uptaketotal",
            name="plan",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="uptaketotal",
            name="timepoint",
            field=models.TextField(db_default=""),
        ),
        migrations.AlterField(
            model_name="assignment",
            name="subject",
            field=models.TextField(help_text="Keyed hash of its number."),
        ),
        migrations.AlterField(
            model_name="uptakeshare",
            name="day",
            field=models.DateField(
                help_text="Of its registration, or on which its time point is due."
            ),
        ),
        migrations.AddConstraint(
            model_name="uptaketotal",
            constraint=models.UniqueConstraint(
                fields=("grain", "start", "form", "group", "plan", "timepoint"), name="one_total"
            ),
        ),
        migrations.AddField(
            model_name="digest",
            name="group",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="survey.group"
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="enrolment",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="surveys",
                to="survey.enrolment",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("enrolment__isnull", False)),
                fields=["enrolment"],
                name="survey_of_enrolment",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("subject", "timepoint"),
                name="registered_once",
                opclasses=["text_pattern_ops", "text_pattern_ops"],
            ),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="plan",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="enrolments",
                to="survey.plan",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="assignment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reviews",
                to="survey.assignment",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="response",
            field=models.ForeignKey(
                help_text="Empty if the answers were not stored.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="survey.response",
            ),
        ),
        migrations.AddField(
            model_name="timepoint",
            name="form",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="time_points",
                to="survey.form",
            ),
        ),
        migrations.AddField(
            model_name="timepoint",
            name="plan",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="time_points",
                to="survey.plan",
            ),
        ),
        migrations.AddConstraint(
            model_name="digest",
            constraint=models.UniqueConstraint(
                fields=("day", "group", "channel"), name="one_digest_a_day"
            ),
        ),
        migrations.AddIndex(
            model_name="enrolment",
            index=models.Index(fields=["plan", "revision"], name="enrolment_by_revision"),
        ),
        migrations.AddIndex(
            model_name="enrolment",
            index=models.Index(
                condition=models.Q(("update_at__isnull", False)),
                fields=["update_at"],
                name="enrolment_due",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("closed_at", None)), fields=["opened_at"], name="review_open"
            ),
        ),
        migrations.AddConstraint(
            model_name="timepoint",
            constraint=models.UniqueConstraint(fields=("plan", "name"), name="one_of_a_name"),
        ),
        migrations.RunSQL(
            NOTE_CHANGES.format(more=", due_at, form_id"), NOTE_CHANGES.format(more="")
        ),
    ]
