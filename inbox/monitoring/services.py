"""What is known of each outside service. We learn of one only by calling it, so all has an age."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto

from django.conf import settings
from django.utils import timezone

from inbox.models import Breaker, Message
from inbox.outbound.service import SERVICES


class Condition(StrEnum):
    OK = auto()
    SLOW = auto()
    FAILING = auto()  # its latest call failed, and calls go on
    AWAY = auto()  # its breaker is open
    UNKNOWN = auto()  # it was never called, or failed and has not been needed since


@dataclass(frozen=True)
class ServiceState:
    label: str
    breaker: Breaker
    condition: Condition

    @property
    def failed_at(self) -> datetime | None:
        return self.breaker.failed_at or self.breaker.opened_at


def states() -> list[ServiceState]:
    known = Breaker.objects.in_bulk()
    breakers = (known.get(name) or Breaker(service=name) for name in SERVICES)
    return [ServiceState(SERVICES[each.service].label, each, _condition(each)) for each in breakers]


def slow_calls(breaker: Breaker) -> int:
    return sum(slow and not failed for failed, slow in breaker.recent_calls)


def _condition(breaker: Breaker) -> Condition:
    if failed_at := breaker.failed_at or breaker.opened_at:
        if _is_unneeded_since(failed_at, breaker):
            return Condition.UNKNOWN
        return Condition.AWAY if breaker.opened_at else Condition.FAILING
    if breaker.answered_at is None:
        return Condition.UNKNOWN
    calls = len(breaker.recent_calls)
    is_slow = calls and slow_calls(breaker) * 100 >= settings.ENV.BREAKER_SLOW_PERCENT * calls
    return Condition.SLOW if is_slow else Condition.OK


def _is_unneeded_since(failed_at: datetime, breaker: Breaker) -> bool:
    """Work that waited for it would have tried again by now, or be parked."""
    env = settings.ENV
    retry = timedelta(seconds=2 * (env.BREAKER_OPEN_SECONDS + env.INBOX_SWEEP_SECONDS))
    return (
        timezone.now() - failed_at > retry
        and breaker.state != "open"
        and not Message.objects.filter(parked_for=breaker.service).exists()
    )
