from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0004_echoes"),
    ]

    operations = [
        migrations.AlterField(
            model_name="task",
            name="status",
            field=models.TextField(
                choices=[
                    ("OPEN", "Open"),
                    ("CANCELLED", "Cancelled"),
                    ("SUBMITTED", "Answered at the hospital"),
                    ("ANSWERED", "Answered"),
                    ("WITHDRAWN", "Withdrawn"),
                ],
                default="OPEN",
            ),
        ),
    ]
