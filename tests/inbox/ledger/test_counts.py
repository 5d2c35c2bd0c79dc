from datetime import timedelta

from django.utils import timezone

from inbox.errors import BusinessError
from inbox.ledger import counts
from inbox.models import Attempt, Message
from tests.support.driving import work_to_the_end


def test_counts_survive_folding_and_removal(feed):
    feed.errors["bad"] = BusinessError("Never")
    for payload in ("bad", "1", "2"):
        feed.add(payload, payload)
    work_to_the_end()
    counts.fold()
    Attempt.objects.all().delete()
    Message.objects.filter(subject="1").delete()
    counts.fold()
    assert +counts.by_topic()["toy"] == {"COMPLETED": 1, "DEAD": 1}
    flow = counts.flow(["toy"], timezone.now() - timedelta(hours=1), timedelta(hours=2))
    assert flow == {0: {"accepted": 3, "completed": 2, "failed": 1}}
