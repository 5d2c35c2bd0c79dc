from django.utils import timezone

from survey.models import Notice
from survey.notices import following
from tests.support.driving import work


def follow(simulator, steps=10):
    """Let the provider's time pass, and ask it."""
    for message in simulator.alimtalk.messages:
        message["at"] -= steps * simulator.alimtalk.delivery_seconds
    Notice.objects.exclude(follow_at=None).update(follow_at=timezone.now())
    following.follow_notices()
    work()
    return Notice.objects.latest("queued_at")
