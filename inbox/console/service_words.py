"""What the dashboard says of a service: only what its calls have shown, and how long ago."""

from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from inbox.console import wording
from inbox.monitoring.services import Condition, ServiceState
from inbox.outbound.breaker import ANSWER_NOTED_EVERY


class Line(NamedTuple):
    label: str
    condition: str
    words: str


def line(state: ServiceState) -> Line:
    return Line(state.label, state.condition.upper(), _words(state))


def _words(state: ServiceState) -> str:
    breaker = state.breaker
    if state.failed_at:
        failure = f"Its last call failed, {wording.ago(state.failed_at)}. {breaker.last_problem}"
        if state.condition == Condition.UNKNOWN:
            return f"{failure} Nothing has needed it since."
        if state.answers_others and breaker.answered_at:
            answered = f"It answered another call {_roughly(breaker.answered_at)}"
            return f"{failure} {answered}, so the fault may lie with the rows that wait."
        if breaker.opened_at and state.is_awaited:
            return f"{failure} Work has waited since {wording.clock(breaker.opened_at)}."
        return failure
    if breaker.answered_at is None:
        return "No call is on record."
    answered = f"It answered {_roughly(breaker.answered_at)}."
    if state.condition == Condition.SLOW:
        share = f"{state.slow_calls} of its last {len(breaker.recent_calls)} calls"
        limit = settings.ENV.BREAKER_SLOW_SECONDS
        return f"{answered} {share} took over {limit:g} s. Work goes on, more slowly."
    return answered


def _roughly(answered_at: datetime) -> str:
    is_recent = timezone.now() - answered_at < 2 * ANSWER_NOTED_EVERY
    return "in the last two minutes" if is_recent else f"about {wording.ago(answered_at)}"
