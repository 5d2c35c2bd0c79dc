"""A request whose path had no route stored a sentence as its route. It now stores a code."""

from django.db import migrations

RENAME = "UPDATE legacy_adapter_refusedrequest SET route = %s WHERE route = %s"


class Migration(migrations.Migration):
    dependencies = [("legacy_adapter", "0004_phrases_by_column")]

    operations = [
        migrations.RunSQL(
            [(RENAME, ["none", "An unknown path"])], [(RENAME, ["An unknown path", "none"])]
        )
    ]
