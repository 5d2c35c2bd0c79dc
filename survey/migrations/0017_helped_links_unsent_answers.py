from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0016_self_harm_marks"),
    ]

    operations = [
        migrations.AddField(
            model_name="helpedlink",
            name="idle_since",
            field=models.DateTimeField(help_text="When those answers last changed.", null=True),
        ),
        migrations.AddField(
            model_name="helpedlink",
            name="unsent",
            field=inbox.crypto.fields.Sealed(
                help_text="A page's answers while one is urgent, until sent or followed up.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="helpedlink",
            name="unsent_page",
            field=models.TextField(db_default="", help_text="The id of the page that they are on."),
        ),
        migrations.AddIndex(
            model_name="helpedlink",
            index=models.Index(
                condition=models.Q(("idle_since__isnull", False)),
                fields=["idle_since"],
                name="helped_link_unsent",
            ),
        ),
    ]
