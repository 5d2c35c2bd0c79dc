from django.db import migrations

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0004_ages_heartbeats_audit_links"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="reading",
            field=inbox.crypto.fields.Sealed(
                help_text="What intake read from the payload. Wiped with it.", null=True
            ),
        ),
    ]
