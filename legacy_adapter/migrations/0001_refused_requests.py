import django.db.models.functions.datetime
from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="DroppedRequests",
            fields=[
                ("is_proven", models.BooleanField(primary_key=True, serialize=False)),
                ("count", models.BigIntegerField(default=0)),
                (
                    "first_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "last_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="RefusedRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "first_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "last_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("times", models.BigIntegerField(default=1)),
                (
                    "digest",
                    models.TextField(
                        help_text="By which a repeat is known.", null=True, unique=True
                    ),
                ),
                (
                    "route",
                    models.TextField(
                        help_text="As the profile names it; never the sender's own words."
                    ),
                ),
                ("address", models.TextField(verbose_name="from")),
                (
                    "is_proven",
                    models.BooleanField(help_text="It had a valid key, or an admitted address."),
                ),
                ("code", models.TextField(verbose_name="cause")),
                ("size", models.IntegerField(help_text="Bytes of the body that were read.")),
                ("kept_bytes", models.IntegerField()),
                (
                    "gap",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("empty", "No body was read."),
                            ("cut", "Only its beginning is kept."),
                            (
                                "withheld",
                                "Its body is not kept, because a key could not be taken out of it.",
                            ),
                            ("erased", "An erasure took a patient out of it."),
                            ("wiped", "Its content was wiped, by an erasure or by retention."),
                        ],
                    ),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("WAITING", "Waiting"),
                            ("TAKEN_IN", "Taken in"),
                            ("DISMISSED", "Dismissed"),
                        ],
                        default="WAITING",
                    ),
                ),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "detail",
                    inbox.crypto.fields.Sealed(help_text="What the sender was told.", null=True),
                ),
                (
                    "head",
                    inbox.crypto.fields.Sealed(
                        help_text="Method, path, query and headers.", null=True
                    ),
                ),
                ("body", inbox.crypto.fields.SealedBytes(null=True)),
                (
                    "parts",
                    inbox.crypto.fields.Sealed(
                        help_text="After an erasure: each other patient's number and part.",
                        null=True,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("settled_at", None), ("state", "WAITING")),
                            models.Q(
                                models.Q(("state", "WAITING"), _negated=True),
                                ("settled_at__isnull", False),
                            ),
                            _connector="OR",
                        ),
                        name="refused_request_waits_until_settled",
                    )
                ],
            },
        ),
    ]
