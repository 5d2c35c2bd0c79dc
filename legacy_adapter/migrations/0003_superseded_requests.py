import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("legacy_adapter", "0002_phrases")]

    operations = [
        migrations.AddField(
            model_name="refusedrequest",
            name="message_ids",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.BigIntegerField(),
                help_text="Of the messages that it was taken in as.",
                null=True,
                size=None,
            ),
        ),
        migrations.AlterField(
            model_name="refusedrequest",
            name="state",
            field=models.TextField(
                choices=[
                    ("WAITING", "Waiting"),
                    ("TAKEN_IN", "Taken in"),
                    ("DISMISSED", "Dismissed"),
                    ("SUPERSEDED", "Superseded"),
                ],
                default="WAITING",
                verbose_name="state",
            ),
        ),
    ]
