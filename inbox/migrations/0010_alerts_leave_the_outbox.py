"""Hands the alerts that still wait in the outbox over to the urgent worker, and ends their rows.

A technical alert is copied to the sender's own table. An urgent one needs no copy, since the
worker finds those from the open follow-ups.
"""

import json
from typing import Any

from django.db import migrations
from django.db.models.functions import Now


def hand_over(apps: Any, schema_editor: Any) -> None:
    messages = apps.get_model("inbox", "Message").objects
    waiting = messages.filter(topic__in=["alerts", "urgent"], finished_at=None)
    for row in waiting.filter(topic="alerts").order_by("pk"):
        # One condition for all, so that they keep their order.
        apps.get_model("inbox", "TechnicalAlert").objects.create(
            channel=row.subject, condition="from the outbox", alert=json.loads(bytes(row.payload))
        )
    waiting.update(
        status="COMPLETED",
        cause="Handed over to the urgent worker",
        finished_at=Now(),
        due_at=None,
        claim_token=None,
        lease_until=None,
        parked_for="",
        parked_target="",
    )


class Migration(migrations.Migration):
    dependencies = [("inbox", "0009_alert_sender")]

    operations = [migrations.RunPython(hand_over, migrations.RunPython.noop)]
