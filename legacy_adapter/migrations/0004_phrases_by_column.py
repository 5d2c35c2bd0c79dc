"""Keys the recipe of a refused request's detail by its column in place of its English."""

from typing import Any

from django.db import migrations


def key_by_column(apps: Any, schema_editor: Any) -> None:
    requests = apps.get_model("legacy_adapter", "RefusedRequest").objects
    for row in requests.filter(phrases__isnull=False).only("detail", "phrases").iterator():
        recipe = row.phrases.get(row.detail) or row.phrases.get("detail")
        requests.filter(pk=row.pk).update(phrases={"detail": recipe} if recipe else None)


class Migration(migrations.Migration):
    dependencies = [("legacy_adapter", "0003_superseded_requests")]

    operations = [migrations.RunPython(key_by_column, migrations.RunPython.noop)]
