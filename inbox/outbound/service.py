"""The one way to call an outside service: through its breaker, with retries, and on the record."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import tenacity
from django.conf import settings
from django.utils.translation import gettext_noop
from opentelemetry.trace import SpanKind

from inbox.background import interleaving
from inbox.errors import BreakerOpen, Failure, Outage
from inbox.outbound import breaker, call_budget
from inbox.phrases import Phrase, coded, phrase
from inbox.telemetry import tracing
from inbox.telemetry.meters import Meter

Answer = TypeVar("Answer")

# A longer Retry-After is waited out in the ledger, where it takes up no worker.
LONGEST_WAIT_IN_PLACE = 2
BACKOFF = tenacity.wait_random_exponential(multiplier=0.2, max=LONGEST_WAIT_IN_PLACE)
CALL_SECONDS = Meter(
    "call_seconds",
    "Each try at an outside service.",
    ("service", "operation", "outcome"),
    (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30),
)

AWAY = coded("service_away", "{service}: away")
ANSWERED = gettext_noop("answered")  # no phrase, or every good attempt would store its recipe

SERVICES: dict[str, "Service"] = {}


class Unavailable(Outage):
    """Raised by a client for one try. The service puts its own name on it.

    `for_everyone`: the wait that it asks for is meant for all calls, not only this one.
    """

    def __init__(self, detail: str, retry_after: float = 0, for_everyone: bool = False) -> None:
        super().__init__(phrase("A service is away"), detail, retry_after=retry_after)
        self.for_everyone = for_everyone


@dataclass(frozen=True)
class Service:
    name: str
    label: str

    def __post_init__(self) -> None:
        SERVICES[self.name] = self

    def call(
        self, operation: str, target: str, once: Callable[[], Answer], *, repeatable: bool = True
    ) -> Answer:
        """Call `once`, again after `Unavailable` if that is safe. Raises a Failure otherwise."""
        budget = call_budget.current()
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Unavailable),
            stop=tenacity.stop_after_attempt(settings.ENV.HTTP_TRIES if repeatable else 1)
            | tenacity.stop_before_delay(budget.seconds_left),
            wait=_seconds_before_retry,
            sleep=lambda seconds: interleaving.wait_in_thread(partial(time.sleep, seconds)),
            reraise=True,
        )
        try:
            answer: Answer = retrying(self._try, operation, target, once, budget)
        except Unavailable as last:
            raise self._outage(last) from None
        return answer

    def _try(
        self, operation: str, target: str, once: Callable[[], Answer], budget: call_budget.Budget
    ) -> Answer:
        admission = breaker.admit(self.name, target)
        if admission is None:
            raise BreakerOpen(self.cause_of_outage, self.name, target)
        started = time.monotonic()
        failure: Failure | None = None
        try:
            with tracing.span(f"{self.name} {operation}", kind=SpanKind.CLIENT):
                answer = once()
        except Failure as error:
            failure = error
        seconds = time.monotonic() - started

        budget.calls.append(_describe_call(operation, seconds, failure))
        if isinstance(failure, Unavailable):
            CALL_SECONDS.observe(seconds, self.name, operation, "unavailable")
            asks_long_wait = failure.retry_after > LONGEST_WAIT_IN_PLACE
            hold_off = failure.retry_after if asks_long_wait and failure.for_everyone else 0
            breaker.record(admission, seconds, failure, hold_off)
            if admission.is_trial or asks_long_wait:
                raise self._outage(failure)  # not an Unavailable, so not retried
        else:
            outcome = "refused" if failure else "answered"
            CALL_SECONDS.observe(seconds, self.name, operation, outcome)
            breaker.record(admission, seconds, outage=None, hold_off=0)
        if failure:
            raise failure
        return answer

    @property
    def cause_of_outage(self) -> str:
        """`service_name` is not shown. It lets the monitors find the rows that wait."""
        return AWAY(service=self.label, service_name=self.name)

    def _outage(self, last: Outage) -> Outage:
        return Outage(self.cause_of_outage, last.detail, retry_after=last.retry_after)


def _describe_call(operation: str, seconds: float, failure: Failure | None) -> dict[str, object]:
    call = {"call": operation, "ms": round(seconds * 1000), "result": ANSWERED}
    if failure:
        call["result"] = result = failure.detail or failure.cause
        if isinstance(result, Phrase):
            call["recipe"] = result.recipe
    return call


def _seconds_before_retry(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return max(BACKOFF(state), error.retry_after if isinstance(error, Outage) else 0)
