import django.db.models.functions.datetime
from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0008_waiting_by_exclusion"),
    ]

    operations = [
        migrations.CreateModel(
            name="ChannelState",
            fields=[
                (
                    "key",
                    models.TextField(
                        help_text="Keyed hash of the channel's URL.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "delivered_at",
                    models.DateTimeField(
                        help_text="When a recipient last got an alert.", null=True
                    ),
                ),
                (
                    "failed_at",
                    models.DateTimeField(help_text="When a recipient last missed one.", null=True),
                ),
                (
                    "failing_since",
                    models.DateTimeField(help_text="Empty once an alert reaches all.", null=True),
                ),
                (
                    "error",
                    inbox.crypto.fields.Sealed(
                        help_text="What Apprise said then. It may name a recipient.", null=True
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="TechnicalAlert",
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
                (
                    "condition",
                    models.TextField(
                        help_text="A condition's onset and its end are sent in order."
                    ),
                ),
                ("alert", inbox.crypto.fields.Sealed()),
                (
                    "queued_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
