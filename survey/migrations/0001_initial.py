import uuid

import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.TextField(help_text="Keyed hash of its number.", unique=True)),
                ("number", inbox.crypto.fields.Sealed()),
                (
                    "newest_reference",
                    inbox.crypto.fields.Sealed(
                        help_text="The hospital's id of the newest message that had one."
                    ),
                ),
                ("valid_for", models.DurationField()),
                ("consents", models.JSONField(help_text="What the patient is asked to agree to.")),
                ("trace_context", models.TextField()),
                (
                    "registered_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
            ],
            options={
                "verbose_name": "registered survey",
                "permissions": [("void_response", "Can void a patient's response")],
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Form",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    models.CharField(help_text="The hospital's code.", max_length=200, unique=True),
                ),
                ("title", models.CharField(help_text="Patients see this.", max_length=200)),
            ],
            options={
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="Group",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    models.CharField(help_text="The hospital's code.", max_length=200, unique=True),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
            ],
            options={
                "verbose_name": "hospital group",
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="GuestAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "patient_key",
                    models.TextField(help_text="Keyed hash of the patient number.", unique=True),
                ),
                ("patient_number", inbox.crypto.fields.Sealed(null=True)),
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Task",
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
                    "status",
                    models.TextField(
                        choices=[
                            ("OPEN", "Open"),
                            ("CANCELLED", "Cancelled"),
                            ("SUBMITTED", "Answered at the hospital"),
                            ("ANSWERED", "Answered"),
                        ],
                        default="OPEN",
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Distribution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "form",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="survey.form"
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="survey.group"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="form",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="survey.form"),
        ),
        migrations.AddField(
            model_name="form",
            name="groups",
            field=models.ManyToManyField(
                related_name="forms", through="survey.Distribution", to="survey.group"
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="group",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="survey.group"),
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("QUEUED", "Queued"),
                            ("ACCEPTED", "Accepted by the provider"),
                            ("DELIVERED", "Delivered"),
                            ("FAILED", "Failed"),
                            ("DROPPED", "Dropped"),
                        ],
                        default="QUEUED",
                    ),
                ),
                (
                    "note",
                    models.TextField(
                        default="", help_text="How it was delivered, or why it was not."
                    ),
                ),
                (
                    "queued_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("ended_at", models.DateTimeField(null=True)),
                ("token", inbox.crypto.fields.Sealed()),
                (
                    "token_key",
                    models.TextField(help_text="Keyed hash of the link's token.", unique=True),
                ),
                ("expires_at", models.DateTimeField()),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "tried_at",
                    models.DateTimeField(
                        help_text="Committed before a send can have effect.", null=True
                    ),
                ),
                (
                    "refusals",
                    models.IntegerField(default=0, help_text="Sends that certainly had no effect."),
                ),
                ("accepted_at", models.DateTimeField(null=True)),
                ("receipt", models.TextField(default="", help_text="The provider's id.")),
                (
                    "follow_at",
                    models.DateTimeField(help_text="When to ask whether it arrived.", null=True),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="survey.assignment",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Questionnaire",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                (
                    "definition",
                    models.JSONField(help_text="A `survey.questions.items.Definition`."),
                ),
                (
                    "urgent_answers",
                    models.JSONField(default=list, help_text="Keys of `Definition.markable`."),
                ),
                (
                    "imported_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "form",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="survey.form",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="form",
            name="questionnaire",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="survey.questionnaire",
            ),
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", inbox.crypto.fields.Sealed(null=True)),
                ("phone", inbox.crypto.fields.Sealed(help_text="In E.164 form.", null=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recipients",
                        to="survey.guestaccount",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="recipient",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, to="survey.recipient"
            ),
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "content",
                    inbox.crypto.fields.Sealed(
                        help_text="Answers, score, urgency and consents, until wiped.", null=True
                    ),
                ),
                (
                    "submitted_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), db_index=True
                    ),
                ),
                ("voided_at", models.DateTimeField(null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="survey.assignment",
                    ),
                ),
                (
                    "questionnaire",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="survey.questionnaire"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Schedule",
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
                    "due_at",
                    models.DateTimeField(help_text="Empty when no notice is wanted.", null=True),
                ),
                (
                    "notice",
                    models.OneToOneField(
                        help_text="Set once it has gone into the outbox.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="survey.notice",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="distribution",
            constraint=models.UniqueConstraint(fields=("form", "group"), name="distributed_once"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("follow_at__isnull", False)),
                fields=["follow_at"],
                name="notice_followed",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("state", "QUEUED")), fields=["queued_at"], name="notice_queued"
            ),
        ),
        migrations.AddConstraint(
            model_name="questionnaire",
            constraint=models.UniqueConstraint(fields=("form", "version"), name="one_of_a_version"),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(
                condition=models.Q(("voided_at", None)),
                fields=("assignment",),
                name="one_standing_response",
            ),
        ),
        migrations.AddIndex(
            model_name="schedule",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), ("notice", None)),
                fields=["due_at"],
                name="schedule_waiting",
            ),
        ),
    ]
