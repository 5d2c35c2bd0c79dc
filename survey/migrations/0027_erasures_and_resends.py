from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("survey", "0026_mended_versions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("patient_key", models.TextField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="schedule",
            name="edition",
            field=models.BigIntegerField(
                db_default=0,
                help_text="A resend raises it, and so gives the next notice another id.",
            ),
        ),
    ]
