from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0003_link_audit_entries"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="echoes",
            field=inbox.crypto.fields.Sealed(
                help_text="What the hospital wants back in results, until wiped.", null=True
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("echoes__isnull", False)), fields=["id"], name="echoes_unwiped"
            ),
        ),
    ]
