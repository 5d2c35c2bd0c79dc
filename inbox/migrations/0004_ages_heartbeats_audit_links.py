import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0003_roles"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.TextField(db_collation="C", db_index=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                ("topic", models.TextField(primary_key=True, serialize=False)),
                ("free_at", models.DateTimeField(help_text="When the next one may.")),
                (
                    "booked_until",
                    models.DateTimeField(help_text="The turn of the last one that was put off."),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="auditentry",
            name="page",
            field=models.TextField(
                db_default="", help_text="The admin's page of what was changed."
            ),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="submission",
            field=models.TextField(
                db_default="", help_text="Keyed hash of the form that was sent."
            ),
        ),
        migrations.AddField(
            model_name="breaker",
            name="answered_at",
            field=models.DateTimeField(help_text="Up to a minute behind.", null=True),
        ),
        migrations.AddField(
            model_name="breaker",
            name="failed_at",
            field=models.DateTimeField(help_text="Empty once a later call is answered.", null=True),
        ),
        migrations.AddField(
            model_name="heartbeat",
            name="expected_since",
            field=models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
        ),
        migrations.AddField(
            model_name="heartbeat",
            name="problem",
            field=models.TextField(db_default="", help_text="What went wrong in its latest round."),
        ),
        migrations.AddField(
            model_name="message",
            name="giving_up",
            field=models.BooleanField(
                db_default=False,
                help_text="An operator wants it DEAD, unless a worker is completing it.",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="pace",
            field=models.DurationField(help_text="Between the rows of a paced requeue.", null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="requeued_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="attempt",
            name="outcome",
            field=models.TextField(
                choices=[
                    ("COMPLETED", "Completed"),
                    ("FAILED", "Failed"),
                    ("OUTAGE", "Outage"),
                    ("LEASE_LOST", "Lease Lost"),
                    ("GIVEN_UP", "Given Up"),
                ]
            ),
        ),
        migrations.AlterField(
            model_name="heartbeat",
            name="at",
            field=models.DateTimeField(help_text="When it last went well.", null=True),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                models.F("topic"),
                django.db.models.functions.comparison.Coalesce("requeued_at", "received_at"),
                condition=models.Q(("finished_at", None)),
                name="message_open_since",
            ),
        ),
        migrations.AddField(
            model_name="auditlink",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links",
                to="inbox.auditentry",
            ),
        ),
        migrations.RunSQL(migrations.RunSQL.noop, "DELETE FROM inbox_heartbeat WHERE at IS NULL"),
    ]
