from datetime import timedelta

from django.utils import timezone

from survey.models import Notice
from survey.notices import delivery_checks, waves
from tests.support.driving import work


def follow(simulator, steps=10):
    """Let the provider's time pass, and ask it."""
    for message in simulator.alimtalk.messages:
        message["at"] -= steps * simulator.alimtalk.delivery_seconds
    Notice.objects.exclude(follow_at=None).update(follow_at=timezone.now())
    delivery_checks.follow_notices()
    work()
    return Notice.objects.latest("queued_at")


def in_one_wave(monkeypatch):
    """However slow the machine."""
    start = timezone.now()
    monkeypatch.setattr(waves, "start_of", lambda _: start)
    monkeypatch.setattr(waves, "LENGTH", timedelta(hours=1))
