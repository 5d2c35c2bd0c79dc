from django.db import migrations, models

import inbox.crypto.fields


class Migration(migrations.Migration):
    dependencies = [("legacy_adapter", "0001_refused_requests")]

    operations = [
        migrations.AddField(
            model_name="refusedrequest",
            name="phrases",
            field=inbox.crypto.fields.Sealed(
                help_text="The code and values of `detail`.", null=True
            ),
        ),
        # The rest names things for the screens, and runs no SQL.
        migrations.AlterModelOptions(
            name="refusedrequest",
            options={
                "default_permissions": (),
                "verbose_name": "refused request",
                "verbose_name_plural": "refused requests",
            },
        ),
        migrations.AlterField(
            model_name="refusedrequest",
            name="route",
            field=models.TextField(
                help_text="As the profile names it; never the sender's own words.",
                verbose_name="route",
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
                ],
                default="WAITING",
                verbose_name="state",
            ),
        ),
        migrations.AlterField(
            model_name="refusedrequest",
            name="times",
            field=models.BigIntegerField(default=1, verbose_name="times"),
        ),
    ]
