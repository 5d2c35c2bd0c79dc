from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0009_phrases_and_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="schedule",
            name="opens_at",
            field=models.DateTimeField(
                help_text="The survey's time, even if no notice is wanted. May be empty if past.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="timing",
            field=models.TextField(db_default="given", help_text="Given, never or unreadable."),
        ),
        migrations.AddField(
            model_name="schedule",
            name="unread_time",
            field=inbox.crypto.fields.Sealed(
                help_text="What the hospital wrote, while the notice waits for an operator.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="settled_key",
            field=models.TextField(
                db_default="",
                help_text="Keyed hash of the text for which an operator set the time.",
            ),
        ),
        migrations.AddIndex(
            model_name="schedule",
            index=models.Index(
                condition=models.Q(("unread_time__isnull", False)),
                fields=["assignment"],
                name="schedule_untimed",
            ),
        ),
    ]
