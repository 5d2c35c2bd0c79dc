from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0005_readings"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="corrected_by",
            field=models.BigIntegerField(help_text="The row that took its place.", null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="corrects",
            field=models.BigIntegerField(help_text="The row whose place it took.", null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="entered_by",
            field=models.TextField(
                db_default="", help_text="The operator who made the correction."
            ),
        ),
    ]
