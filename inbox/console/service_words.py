"""What the dashboard says of a service: only what its calls have shown, and how long ago."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from inbox.alerts.channels import Channel
from inbox.console import wording
from inbox.models import ChannelState
from inbox.monitoring.services import Condition, ServiceState
from inbox.outbound.breaker import ANSWER_NOTED_EVERY
from inbox.phrases import worded

CONDITIONS = {
    Condition.OK: gettext_noop("OK"),
    Condition.SLOW: gettext_noop("SLOW"),
    Condition.FAILING: gettext_noop("FAILING"),
    Condition.AWAY: gettext_noop("AWAY"),
    Condition.UNKNOWN: gettext_noop("UNKNOWN"),
}


class Line(NamedTuple):
    label: str
    condition: str  # a code, which templates compare, and word when they show it
    words: str


def service_line(state: ServiceState) -> Line:
    sentences = _word_failure(state, state.failed_at) if state.failed_at else _word_answers(state)
    return Line(worded(state.label), CONDITIONS[state.condition], " ".join(sentences))


def channel_line(channel: Channel, state: ChannelState) -> Line:
    if state.failed_at and state.failing_since:
        condition = Condition.FAILING
        words = _("An alert missed a recipient {ago}.").format(
            ago=wording.format_ago(state.failed_at)
        )
    elif state.delivered_at:
        condition = Condition.OK
        words = _("It took an alert {ago}.").format(ago=wording.format_ago(state.delivered_at))
    else:
        condition, words = Condition.UNKNOWN, _("No call is on record.")
    label = _("Alerts: {channel}").format(channel=worded(channel.label))
    return Line(label, CONDITIONS[condition], words)


def _word_failure(state: ServiceState, failed_at: datetime) -> Iterator[str]:
    breaker = state.breaker
    yield _("Its last call failed, {ago}.").format(ago=wording.format_ago(failed_at))
    yield worded(state.last_problem)
    if state.condition == Condition.UNKNOWN:
        yield _("Nothing has needed it since.")
    elif state.answers_others and breaker.answered_at:
        yield _(
            "It answered another call {when}, so the fault may lie with the rows that wait."
        ).format(when=_roughly(breaker.answered_at))
    elif breaker.opened_at and state.is_awaited:
        yield _("Work has waited since {time}.").format(time=wording.format_time(breaker.opened_at))


def _word_answers(state: ServiceState) -> Iterator[str]:
    if state.breaker.answered_at is None:
        yield _("No call is on record.")
        return
    yield _("It answered {when}.").format(when=_roughly(state.breaker.answered_at))
    if state.condition == Condition.SLOW:
        yield _(
            "{slow} of its last {calls} calls took over {seconds} s. Work goes on, more slowly."
        ).format(
            slow=state.slow_calls,
            calls=len(state.breaker.recent_calls),
            seconds=f"{settings.ENV.BREAKER_SLOW_SECONDS:g}",
        )


def _roughly(answered_at: datetime) -> str:
    if timezone.now() - answered_at < 2 * ANSWER_NOTED_EVERY:
        return _("in the last two minutes")
    return _("about {ago}").format(ago=wording.format_ago(answered_at))
