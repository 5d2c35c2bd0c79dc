"""Withholds each total that an import may have filled in place of a calculation in CQL.

A version does not keep whether its file had such a calculation. Its total stands only where the
file shows that it is a sum of points: by the unit {score}, or by giving weights to every choice
but the last, as a PHQ-9 or GAD-7 does. The rest wait until their file is imported again.
"""

from collections.abc import Iterator
from typing import Any

from django.db import migrations

Json = dict[str, Any]


def all_items(parent: Json) -> Iterator[Json]:
    for item in parent.get("items", []):
        yield item
        yield from all_items(item)


def has_weights(item: Json) -> bool:
    return any(option.get("weight") is not None for option in item.get("options", []))


def is_in_points(item: Json) -> bool:
    return any(
        unit["answer"]["valueCoding"].get("code") == "{score}" for unit in item.get("units", [])
    )


def needs_confirming(definition: Json) -> bool:
    items = list(all_items(definition))
    filled = [item for item in items if item.get("is_total") and not item.get("calculation")]
    if not filled or is_in_points(filled[0]):
        return False
    choices = [item for item in items if item["kind"] == "choice"]
    unweighted = [item for item in choices if not has_weights(item)]
    return unweighted != choices[-1:]


def withhold_totals(apps: Any, schema_editor: Any) -> None:
    for version in apps.get_model("survey", "Questionnaire").objects.iterator():
        if needs_confirming(version.definition):
            version.definition["is_total_unconfirmed"] = True
            version.save(update_fields=["definition"])


class Migration(migrations.Migration):
    dependencies = [("survey", "0012_uptake_of_due_surveys")]

    operations = [migrations.RunPython(withhold_totals, migrations.RunPython.noop)]
