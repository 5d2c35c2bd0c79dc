from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="notice",
            name="phone",
            field=inbox.crypto.fields.Sealed(
                help_text="The number that it is for, until wiped.", null=True
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="was_reported_failed",
            field=models.BooleanField(
                db_default=False,
                help_text="The hospital heard so, and then an operator had it sent.",
            ),
        ),
        migrations.AddIndex(
            model_name="guestaccount",
            index=models.Index(
                condition=models.Q(("patient_number__isnull", False)),
                fields=["id"],
                name="account_unwiped",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("phone__isnull", False)), fields=["id"], name="notice_unwiped"
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                condition=models.Q(
                    ("name__isnull", False), ("phone__isnull", False), _connector="OR"
                ),
                fields=["id"],
                name="recipient_unwiped",
            ),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(
                condition=models.Q(("content__isnull", False)),
                fields=["submitted_at"],
                name="response_unwiped",
            ),
        ),
    ]
