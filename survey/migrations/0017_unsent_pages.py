import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0016_self_harm_marks"),
    ]

    operations = [
        migrations.CreateModel(
            name="UnsentPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "page_id",
                    models.TextField(help_text="A reload, or a second device, makes another page."),
                ),
                ("content", inbox.crypto.fields.Sealed(help_text="What its follow-up will keep.")),
                (
                    "idle_since",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        help_text="Its last change.",
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="unsent",
                        to="survey.helpedlink",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("link", "page_id"), name="one_row_a_page")
                ],
            },
        ),
    ]
