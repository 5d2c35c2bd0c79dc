import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
from django.conf import settings
from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0013_unconfirmed_totals"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AlertChannel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True,
                        help_text="Who gets it, as in “Ward 7 pager”.",
                        max_length=100,
                        verbose_name="name",
                    ),
                ),
                (
                    "url",
                    inbox.crypto.fields.Sealed(
                        help_text="An Apprise URL. It may hold a password, so no screen shows it."
                    ),
                ),
                ("service", models.TextField(help_text="Apprise's name for the kind of channel.")),
                (
                    "after_minutes",
                    models.FloatField(
                        default=0,
                        help_text="0 alerts at once. With more, it is an escalation: it is alerted only if an answer has needed someone for that long.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                        verbose_name="after minutes",
                    ),
                ),
            ],
            options={
                "verbose_name": "alert channel",
                "verbose_name_plural": "alert channels",
                "ordering": ["group__code", "after_minutes", "pk"],
            },
        ),
        migrations.CreateModel(
            name="FollowUpAlert",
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
                    "sent_at",
                    models.DateTimeField(help_text="When the channel last took one.", null=True),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
            options={
                "verbose_name": "member",
                "verbose_name_plural": "members",
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="draft",
            name="idle_since",
            field=models.DateTimeField(
                db_default=django.db.models.functions.datetime.Now(),
                help_text="Its last change. Empty once it has been read for urgent answers.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="draft",
            name="notice",
            field=models.ForeignKey(
                help_text="Through whose link it was last saved.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="survey.notice",
            ),
        ),
        migrations.AddField(
            model_name="draft",
            name="was_sent",
            field=models.BooleanField(db_default=False, help_text="She has pressed Send on it."),
        ),
        migrations.AddField(
            model_name="followup",
            name="group",
            field=models.ForeignKey(
                help_text="Its survey's, kept here to outlast erasure.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="survey.group",
            ),
        ),
        migrations.AddIndex(
            model_name="draft",
            index=models.Index(
                condition=models.Q(("idle_since__isnull", False)),
                fields=["idle_since"],
                name="draft_unread",
            ),
        ),
        migrations.AddField(
            model_name="alertchannel",
            name="group",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="alert_channels",
                to="survey.group",
                verbose_name="department",
            ),
        ),
        migrations.AddField(
            model_name="followupalert",
            name="follow_up",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="alerts",
                to="survey.followup",
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="group",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="survey.group"
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="group",
            name="members",
            field=models.ManyToManyField(
                related_name="departments", through="survey.Membership", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="followupalert",
            constraint=models.UniqueConstraint(
                fields=("follow_up", "channel"), name="one_alert_row_each"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("user", "group"), name="member_once"),
        ),
    ]
