import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Alarm",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("title", models.TextField()),
                ("link", models.TextField()),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        db_index=True,
                        verbose_name="when",
                    ),
                ),
                ("actor", models.TextField(verbose_name="who")),
                ("origin", models.TextField(verbose_name="from where")),
                ("action", models.TextField()),
                (
                    "detail",
                    models.TextField(
                        help_text="Row numbers and counts; never an identity.", verbose_name="what"
                    ),
                ),
                (
                    "note",
                    inbox.crypto.fields.Sealed(
                        help_text="The reason that the operator typed.", null=True
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit log",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Breaker",
            fields=[
                ("service", models.TextField(primary_key=True, serialize=False)),
                (
                    "recent_calls",
                    models.JSONField(default=list, help_text="[failed, slow], oldest first."),
                ),
                (
                    "suspects",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        default=list,
                        help_text="Last to fail is last.",
                        size=None,
                    ),
                ),
                ("last_problem", models.TextField(default="")),
                ("opened_at", models.DateTimeField(help_text="Empty while closed.", null=True)),
                ("next_trials_at", models.DateTimeField(null=True)),
                ("trials_left", models.IntegerField(default=0)),
                (
                    "invited",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        default=list,
                        help_text="Targets with a trial booked.",
                        size=None,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("chore", models.TextField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="IdempotencyKey",
            fields=[
                ("digest", models.TextField(primary_key=True, serialize=False)),
                ("body_digest", models.TextField()),
                ("owner_key", models.TextField(db_index=True)),
                (
                    "message_id",
                    models.BigIntegerField(help_text="Empty if handled in the request.", null=True),
                ),
                ("created_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="KeyInUse",
            fields=[
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("hash_key", inbox.crypto.fields.SealedBytes()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("topic", models.TextField(primary_key=True, serialize=False)),
                (
                    "since",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("topic", models.TextField()),
                ("before", models.TextField(help_text="Empty for a new row.")),
                ("after", models.TextField(help_text="Empty for a removed row.")),
                ("period", models.DateTimeField()),
                ("rows", models.BigIntegerField()),
                ("folded", models.BooleanField(db_default=False)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("box", models.TextField(choices=[("inbox", "Inbox"), ("outbox", "Outbox")])),
                ("topic", models.TextField()),
                (
                    "subject",
                    models.TextField(
                        db_collation="C", help_text="Keyed hash of the unit of ordering."
                    ),
                ),
                (
                    "payload",
                    inbox.crypto.fields.SealedBytes(
                        help_text="Empty once retention has wiped it.", null=True
                    ),
                ),
                (
                    "reference",
                    inbox.crypto.fields.Sealed(
                        help_text="What `on_dead` and the screens need. No personal data."
                    ),
                ),
                (
                    "owner_key",
                    models.TextField(db_default="", help_text="Keyed hash of whose data this is."),
                ),
                (
                    "sender_key",
                    models.TextField(db_default="", help_text="Keyed hash of the sender's own id."),
                ),
                ("trace_context", models.TextField(db_default="")),
                (
                    "received_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("RECEIVED", "Received"),
                            ("PROCESSING", "Processing"),
                            ("FAILED", "Failed"),
                            ("COMPLETED", "Completed"),
                            ("DEAD", "Dead"),
                        ],
                        db_default="RECEIVED",
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        help_text="Set on a subject's current row only.", null=True
                    ),
                ),
                ("claim_token", models.UUIDField(null=True)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("attempts", models.IntegerField(db_default=0, verbose_name="failed attempts")),
                ("lost_leases", models.IntegerField(db_default=0)),
                ("outage_since", models.DateTimeField(null=True)),
                (
                    "parked_for",
                    models.TextField(db_default="", help_text="The service whose breaker is open."),
                ),
                (
                    "parked_target",
                    models.TextField(db_default="", help_text="What it would have asked about."),
                ),
                ("cause", models.TextField(db_default="")),
                ("remedy", models.TextField(db_default="")),
                (
                    "reason",
                    inbox.crypto.fields.Sealed(
                        help_text="The failure, as the sender hears it.", null=True
                    ),
                ),
                (
                    "overtaken",
                    models.BooleanField(
                        db_default=False,
                        help_text="A later message was handled in its request, leaving no row.",
                    ),
                ),
                ("dismissed_at", models.DateTimeField(null=True)),
                ("dismissal_note", inbox.crypto.fields.Sealed(null=True)),
            ],
            options={
                "permissions": [
                    ("view_ledger", "Can see the dashboard, messages and timelines"),
                    ("mend_ledger", "Can requeue, retry, dismiss, pause and resume"),
                    ("export_ledger", "Can export lists of messages"),
                    ("reveal_personal_data", "Can reveal personal data"),
                ],
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        condition=models.Q(
                            ("due_at__isnull", False), ("status__in", ["RECEIVED", "FAILED"])
                        ),
                        fields=["topic", "due_at"],
                        name="message_claimable",
                    ),
                    models.Index(
                        condition=models.Q(
                            ("due_at", None), ("status__in", ["RECEIVED", "FAILED"])
                        ),
                        fields=["topic", "subject", "id"],
                        name="message_held",
                    ),
                    models.Index(
                        condition=models.Q(("parked_for", ""), _negated=True),
                        fields=["parked_for", "parked_target", "id"],
                        name="message_parked",
                    ),
                    models.Index(
                        condition=models.Q(("status", ""), _negated=True),
                        fields=["status", "box", "id"],
                        name="message_by_status",
                    ),
                    models.Index(
                        condition=models.Q(("box", ""), _negated=True),
                        fields=["box", "id"],
                        name="message_by_box",
                    ),
                    models.Index(
                        condition=models.Q(("subject", ""), _negated=True),
                        fields=["subject"],
                        name="message_by_subject",
                    ),
                    models.Index(
                        condition=models.Q(("owner_key", ""), _negated=True),
                        fields=["owner_key"],
                        name="message_by_owner_key",
                    ),
                    models.Index(
                        condition=models.Q(("sender_key", ""), _negated=True),
                        fields=["sender_key"],
                        name="message_by_sender_key",
                    ),
                    models.Index(
                        condition=models.Q(("finished_at__isnull", False)),
                        fields=["finished_at"],
                        name="message_finished",
                    ),
                    models.Index(
                        condition=models.Q(
                            ("finished_at__isnull", False), ("payload__isnull", False)
                        ),
                        fields=["finished_at"],
                        name="message_unwiped",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=("topic", "subject"),
                        name="one_current_row_per_subject",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("claim_token__isnull", False),
                                ("due_at__isnull", False),
                                ("status", "PROCESSING"),
                            ),
                            models.Q(
                                ("claim_token", None),
                                models.Q(("status", "PROCESSING"), _negated=True),
                            ),
                            _connector="OR",
                        ),
                        name="claimed_exactly_while_processing",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("finished_at", None),
                                ("payload__isnull", False),
                                ("status__in", ["RECEIVED", "FAILED", "PROCESSING"]),
                            ),
                            models.Q(
                                ("due_at", None),
                                ("finished_at__isnull", False),
                                ("status__in", ["COMPLETED", "DEAD"]),
                            ),
                            _connector="OR",
                        ),
                        name="open_or_finished",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField()),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("COMPLETED", "Completed"),
                            ("FAILED", "Failed"),
                            ("OUTAGE", "Outage"),
                            ("LEASE_LOST", "Lease Lost"),
                        ]
                    ),
                ),
                ("cause", models.TextField()),
                ("detail", models.TextField()),
                (
                    "quoted",
                    inbox.crypto.fields.Sealed(
                        help_text="An error's own words, which may hold personal data.", null=True
                    ),
                ),
                ("calls", models.JSONField(help_text="Each try at an outside service.")),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="history",
                        to="inbox.message",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="InboxMessage",
            fields=[],
            options={
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("inbox.message",),
        ),
        migrations.CreateModel(
            name="OutboxEntry",
            fields=[],
            options={
                "verbose_name_plural": "outbox entries",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("inbox.message",),
        ),
    ]
