"""Moves the technical alerts that still wait from the outbox to the sender's own table.

An urgent alert that waits is dropped, since the sender works those out from the open follow-ups.
Alerts that have ended stay in the outbox until retention removes them.
"""

import json
from typing import Any

from django.db import migrations

TOPICS = ("alerts", "urgent")


def move_waiting_alerts(apps: Any, schema_editor: Any) -> None:
    waiting = apps.get_model("inbox", "Message").objects.filter(topic__in=TOPICS, finished_at=None)
    for row in waiting.filter(topic="alerts").order_by("pk"):
        # One condition for all, so that they keep their order.
        apps.get_model("inbox", "TechnicalAlert").objects.create(
            channel=row.subject, condition="from the outbox", alert=json.loads(bytes(row.payload))
        )
    waiting.only("pk").delete()
    apps.get_model("inbox", "Pause").objects.filter(topic__in=TOPICS).delete()
    breakers = apps.get_model("inbox", "Breaker").objects
    breakers.filter(service__regex=r"^(alerts|urgent-\d+)$").delete()


class Migration(migrations.Migration):
    dependencies = [("inbox", "0009_alert_sender")]

    operations = [migrations.RunPython(move_waiting_alerts, migrations.RunPython.noop)]
