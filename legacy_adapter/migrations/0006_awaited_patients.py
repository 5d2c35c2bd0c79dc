"""The chore that settles refused requests fills the column for those that already wait."""

import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("legacy_adapter", "0005_code_for_no_route")]

    operations = [
        migrations.AddField(
            model_name="refusedrequest",
            name="patient_keys",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(),
                help_text="Keyed hashes of the patients whose SEND waits in it.",
                null=True,
                size=None,
            ),
        ),
    ]
