import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models
from django.db.migrations.state import StateApps

# What release 1.0.0 gave its two groups. Whichever of these a group lacks was taken away.
VIEWER = [
    "inbox.view_ledger",
    "survey.view_form",
    "survey.view_group",
    "survey.view_distribution",
    "survey.view_assignment",
]
OPERATOR = [
    *VIEWER,
    "inbox.mend_ledger",
    "inbox.export_ledger",
    "inbox.reveal_personal_data",
    "inbox.view_auditentry",
    "survey.add_form",
    "survey.add_group",
    "survey.add_distribution",
    "survey.change_form",
    "survey.change_group",
    "survey.change_distribution",
    "survey.delete_distribution",
    "survey.void_response",
]


def record_what_was_given(apps: StateApps, schema_editor: object) -> None:
    given = {"Viewer": VIEWER, "Operator": OPERATOR}
    for group in apps.get_model("auth", "Group").objects.filter(name__in=given):
        apps.get_model("inbox", "Role").objects.create(
            name=group.name, group=group, given=given[group.name]
        )


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("inbox", "0002_tally_trigger"),
    ]

    operations = [
        migrations.CreateModel(
            name="Role",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                (
                    "given",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        default=list,
                        help_text="As app_label.codename.",
                        size=None,
                    ),
                ),
                (
                    "group",
                    models.OneToOneField(
                        help_text="Empty once it is deleted.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunPython(record_what_was_given, migrations.RunPython.noop),
    ]
