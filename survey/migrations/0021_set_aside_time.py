from django.db import migrations

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [("survey", "0020_phrases_by_column")]

    operations = [
        migrations.AddField(
            model_name="schedule",
            name="set_aside_time",
            field=inbox.crypto.fields.Sealed(
                help_text="The same text, while something else keeps the notice from going.",
                null=True,
            ),
        ),
    ]
