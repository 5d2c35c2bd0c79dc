"""What is known of each outside service. We learn only by calling it, so every fact has an age."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from inbox.models import Breaker, Message
from inbox.outbound.service import SERVICES, Service
from inbox.phrases import phrase_in

FEW = 3


class Condition(StrEnum):
    OK = auto()
    SLOW = auto()
    FAILING = auto()  # its latest call failed, but it may well answer the next
    AWAY = auto()
    UNKNOWN = auto()  # it was never called, or failed and has not been needed since


@dataclass(frozen=True)
class ServiceState:
    label: str
    breaker: Breaker
    is_awaited: bool = False
    failing_since: Sequence[datetime] = ()  # of the rows whose own calls fail, up to FEW + 1

    @property
    def condition(self) -> Condition:
        if self.failed_at is None:
            if not self.breaker.answered_at:
                return Condition.UNKNOWN
            return Condition.SLOW if self._is_slow else Condition.OK
        if self._is_unneeded_since(self.failed_at):
            return Condition.UNKNOWN
        # With the rollback switch on, a message is refused instead of waiting.
        is_needed = self.is_awaited or not settings.ENV.INBOX_ENABLED
        is_away = self.breaker.opened_at and is_needed and not self.answers_others
        return Condition.AWAY if is_away else Condition.FAILING

    @property
    def failed_at(self) -> datetime | None:
        return self.breaker.failed_at or self.breaker.opened_at

    @property
    def last_problem(self) -> str:
        return phrase_in(self.breaker, "last_problem")

    @property
    def answers_others(self) -> bool:
        """Whether only a few rows fail. In a quiet hour, they open a healthy service's breaker."""
        answered_at = self.breaker.answered_at
        are_few = 0 < len(self.failing_since) <= FEW
        return bool(are_few and answered_at and answered_at > max(self.failing_since))

    @property
    def slow_calls(self) -> int:
        return sum(1 for failed, slow in self.breaker.recent_calls if slow and not failed)

    @property
    def _is_slow(self) -> bool:
        least = settings.ENV.BREAKER_SLOW_PERCENT * len(self.breaker.recent_calls) / 100
        return bool(self.slow_calls >= max(2, least))

    def _is_unneeded_since(self, failed_at: datetime) -> bool:
        env = settings.ENV
        two_periods = timedelta(seconds=2 * (env.BREAKER_OPEN_SECONDS + env.INBOX_SWEEP_SECONDS))
        is_idle = not self.is_awaited and self.breaker.state != "open"
        return is_idle and timezone.now() - failed_at > two_periods


def states() -> list[ServiceState]:
    known = Breaker.objects.in_bulk()
    return [_state(each, known.get(name) or Breaker(name)) for name, each in SERVICES.items()]


def _state(service: Service, breaker: Breaker) -> ServiceState:
    if not (breaker.failed_at or breaker.opened_at):
        return ServiceState(service.label, breaker)
    met_its_outage = Q(phrases__cause__values__service_name=service.name)
    waiting = Message.objects.current().filter(met_its_outage | Q(parked_for=service.name))
    failing = waiting.filter(Q(parked_for="") | Q(parked_target__in=breaker.suspects))
    since = failing.values_list("outage_since", flat=True)[: FEW + 1]
    return ServiceState(service.label, breaker, waiting.exists(), list(filter(None, since)))
