from django.contrib.postgres.operations import AddIndexConcurrently, RemoveIndexConcurrently
from django.db import migrations, models

WAITING = ~models.Q(status__in=["PROCESSING", "COMPLETED", "DEAD"])


class Migration(migrations.Migration):
    # Intake goes on while the indexes are built. Each is dropped first, so a run that was cut
    # short can be repeated.
    atomic = False
    dependencies = [("inbox", "0007_phrases")]

    operations = [
        RemoveIndexConcurrently("message", "message_claimable"),
        AddIndexConcurrently(
            "message",
            models.Index(
                name="message_claimable",
                fields=["topic", "due_at"],
                condition=WAITING & models.Q(due_at__isnull=False),
            ),
        ),
        RemoveIndexConcurrently("message", "message_held"),
        AddIndexConcurrently(
            "message",
            models.Index(
                name="message_held",
                fields=["topic", "subject", "id"],
                condition=WAITING & models.Q(due_at=None),
            ),
        ),
    ]
