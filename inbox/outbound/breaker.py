"""A circuit breaker per service, kept in PostgreSQL so that all workers share its window.

While it is open, messages are parked and cost nothing. After each open period a few trial calls go
through, and one answer closes it. A *target* is what a call asks about. Trials are booked
for the targets that failed least lately, so a target that always fails cannot starve the others.

Slow answers are counted, to be shown, but stop nothing. A call that is too slow times out.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.errors import Outage
from inbox.ledger import prepared
from inbox.ledger.prepared_models import First
from inbox.models import Breaker, Message
from inbox.phrases import recipes_of

logger = logging.getLogger(__name__)

SUSPECTS_KEPT = 200
ANSWER_NOTED_EVERY = timedelta(minutes=1)
# For so long, a process that found all well does not ask again. Its own failure ends that at once.
TRUSTED_SECONDS = 0.25

_seen_well: dict[str, tuple[Breaker, float]] = {}  # by service, with when the trust ends


@dataclass(frozen=True)
class Admission:
    service: str
    target: str
    is_trial: bool = False
    all_was_well: bool = False


def admit(service: str, target: str) -> Admission | None:
    """Allow one call, or return None while the breaker is open."""
    seen = _recent_state(service)
    if seen.opened_at is None:
        troubled = target in seen.suspects or seen.has_recent_trouble
        is_noted = bool(seen.answered_at and seen.answered_at > timezone.now() - ANSWER_NOTED_EVERY)
        return Admission(service, target, all_was_well=is_noted and not troubled)

    # The sweep begins the trials, but the rollback switch must work without a sweep.
    grace = timedelta(seconds=2 * settings.ENV.INBOX_SWEEP_SECONDS)
    if not seen.trials_left and not _trials_are_due(seen, grace):
        return None
    with _locked(service) as breaker:
        _begin_trials_if_due(breaker, grace)
        if target in breaker.invited:
            breaker.invited.remove(target)
        elif breaker.trials_left <= len(breaker.invited):
            return None if breaker.opened_at else Admission(service, target)  # closed meanwhile
        breaker.trials_left -= 1
    return Admission(service, target, is_trial=True)


def _recent_state(service: str) -> Breaker:
    trusted, trusted_until = _seen_well.get(service, (None, 0))
    if trusted and time.monotonic() < trusted_until:
        return trusted
    seen = _query().find(service=service) or Breaker(service=service)
    if seen.opened_at is None and not seen.has_recent_trouble:
        _seen_well[service] = seen, time.monotonic() + TRUSTED_SECONDS
    return seen


@cache
def _query() -> First[Breaker]:
    return First(Breaker.objects.filter(service=prepared.placeholder("service")))


def record(admission: Admission, seconds: float, outage: Outage | None, hold_off: float) -> None:
    """Note how a call went. `hold_off` is how long the service asked to be left alone."""
    slow = seconds > settings.ENV.BREAKER_SLOW_SECONDS
    if not outage and not slow and admission.all_was_well:
        return  # the window would stay as it is, so the usual call writes nothing
    with _locked(admission.service) as breaker:
        was_open = breaker.opened_at is not None
        breaker.suspects = [each for each in breaker.suspects if each != admission.target]
        if outage:
            breaker.suspects = [*breaker.suspects, admission.target][-SUSPECTS_KEPT:]
            breaker.last_problem, breaker.failed_at = outage.detail, timezone.now()
            breaker.phrases = recipes_of(last_problem=outage.detail)
        else:
            breaker.answered_at, breaker.failed_at = timezone.now(), None
        if hold_off:
            _open(breaker, hold_off)
        elif not was_open:
            _count(breaker, failed=bool(outage), slow=slow)
        elif not outage and admission.is_trial:
            _close(breaker)
    if was_open and not outage:
        # Even a late answer may be all that its target's messages need: it is in the cache now.
        only_target = admission.target if breaker.opened_at else ""
        ledger.unpark(breaker.service, breaker.suspects, only_target)


def tend(service: str) -> None:
    """Wake a service's parked messages, or just the few that will make the trial calls."""
    with _locked(service) as breaker:
        _begin_trials_if_due(breaker, grace=timedelta())
        chosen = _trial_messages(breaker) if breaker.trials_left else []
        breaker.invited = [target for target, _, _ in chosen]
    for _, topic, message_id in chosen:
        ledger.make_due(topic, message_id)
    if breaker.opened_at is None:
        ledger.unpark(service, breaker.suspects)


@contextmanager
def _locked(service: str) -> Iterator[Breaker]:
    _seen_well.pop(service, None)
    with transaction.atomic():
        breaker, _ = Breaker.objects.select_for_update().get_or_create(service=service)
        yield breaker
        breaker.save()


def _count(breaker: Breaker, failed: bool, slow: bool) -> None:
    env = settings.ENV
    breaker.recent_calls = [*breaker.recent_calls, [failed, slow]][-env.BREAKER_WINDOW :]
    failures = sum(1 for failed, _ in breaker.recent_calls if failed)
    if failures * 100 >= env.BREAKER_FAILURE_PERCENT * env.BREAKER_WINDOW:
        _open(breaker, env.BREAKER_OPEN_SECONDS)


def _open(breaker: Breaker, seconds: float) -> None:
    if breaker.opened_at is None:
        logger.warning("The breaker of %s opened. %s", breaker.service, breaker.last_problem)
        breaker.opened_at = timezone.now()
    breaker.next_trials_at = timezone.now() + timedelta(seconds=seconds)
    breaker.trials_left, breaker.invited = 0, []


def _close(breaker: Breaker) -> None:
    logger.warning("The breaker of %s closed", breaker.service)
    breaker.opened_at = breaker.next_trials_at = None
    breaker.trials_left, breaker.invited, breaker.recent_calls = 0, [], []


def _trials_are_due(breaker: Breaker, grace: timedelta) -> bool:
    return breaker.next_trials_at is not None and breaker.next_trials_at + grace <= timezone.now()


def _begin_trials_if_due(breaker: Breaker, grace: timedelta) -> None:
    if _trials_are_due(breaker, grace):
        _open(breaker, settings.ENV.BREAKER_OPEN_SECONDS)
        breaker.trials_left = settings.ENV.BREAKER_TRIAL_CALLS


def _trial_messages(breaker: Breaker) -> list[tuple[str, str, int]]:
    """The target, topic and id of one parked message for each trial that is left."""
    parked = Message.objects.filter(parked_for=breaker.service).parked()
    if not parked.exists():
        return []
    oldest = parked.order_by("parked_target", "id").values_list("parked_target", "topic", "id")
    unsuspected = oldest.exclude(parked_target__in=breaker.suspects).distinct("parked_target")
    chosen = list(unsuspected[: breaker.trials_left])
    for suspect in breaker.suspects:
        if len(chosen) < breaker.trials_left:
            chosen += oldest.filter(parked_target=suspect)[:1]
    return chosen
