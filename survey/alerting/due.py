"""The urgent alerts that are due.

They are worked out afresh in each round, from the open follow-ups and the channels. So an alert is
still true after an outage, a new channel hears of what waits, and no queue can lose or block one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial

from django.conf import settings
from django.db.models.functions import Now

from inbox.alerts.channels import Channel
from inbox.alerts.sender import Batch
from survey.alerting import wording
from survey.alerting.routes import AT_ONCE, Routes
from survey.models import FollowUp, FollowUpAlert

# The first three, and the worker's rounds, must add up to less than the ten seconds we promise.
GATHERING = timedelta(seconds=2)  # answers that come together make one alert
OUTAGE_AFTER = timedelta(seconds=4)  # then the escalations and the settings' channels are tried
LONGEST_WAIT = timedelta(seconds=5)  # between two tries at a channel that is down

Rows = dict[tuple[int, str], FollowUpAlert]  # by the follow-up's id and the channel's key


@dataclass(frozen=True)
class Need:
    """A channel should be hearing of a follow-up."""

    follow_up: FollowUp
    channel: Channel
    since: datetime

    @property
    def key(self) -> tuple[int, str]:
        return self.follow_up.pk, self.channel.key


def batches() -> Iterator[Batch]:
    waiting = FollowUp.objects.needing_someone().select_related("group")
    follow_ups = list(waiting.defer("content", "closing").annotate(now=Now()).order_by("pk"))
    if not follow_ups:
        return
    now = follow_ups[0].now  # the database's, by which every other time here was taken
    rows = _stored_rows()
    needs = list(_needs(follow_ups, rows, now))
    if new := [need for need in needs if need.key not in rows]:
        FollowUpAlert.objects.bulk_create(map(_first_row, new), ignore_conflicts=True)
        rows = _stored_rows()

    # One alert cannot speak both of what nobody has taken on and of what is not closed.
    by_alert: defaultdict[tuple[Channel, bool], list[Need]] = defaultdict(list)
    for need in needs:
        if need.key in rows and rows[need.key].held_until <= now:
            by_alert[need.channel, need.follow_up.taken_at is None].append(need)
    for (channel, _), free in by_alert.items():
        if covered := _to_send_together(free, rows, now):
            yield _batch(channel, covered, rows)


def _stored_rows() -> Rows:
    stored = FollowUpAlert.objects.filter(follow_up__closed_at=None)
    return {(row.follow_up_id, row.channel): row for row in stored}


def _needs(follow_ups: Sequence[FollowUp], rows: Rows, now: datetime) -> Iterator[Need]:
    routes = Routes()
    usual_delays, outage_delays = cache(routes.delays), cache(routes.in_an_outage)
    for follow_up in follow_ups:
        delays = usual_delays(follow_up.group_id)
        first = [each for each, delay in delays.items() if delay == AT_ONCE]
        if all(_is_stuck(rows.get((follow_up.pk, each.key)), now) for each in first):
            delays = outage_delays(follow_up.group_id)
        for channel, delay in delays.items():
            if (since := follow_up.needs_someone_from + delay) <= now:
                yield Need(follow_up, channel, since)


def _is_stuck(row: FollowUpAlert | None, now: datetime) -> bool:
    return bool(row and row.trying_since and now - row.trying_since > OUTAGE_AFTER)


def _first_row(need: Need) -> FollowUpAlert:
    return FollowUpAlert(
        follow_up=need.follow_up,
        channel=need.channel.key,
        due_at=need.since + GATHERING,
        held_until=need.since,
    )


def _to_send_together(needs: list[Need], rows: Rows, now: datetime) -> list[Need]:
    """Once any is due, all that the channel has not heard of go. A repeat counts all that wait."""
    due = [rows[need.key] for need in needs if rows[need.key].due_at <= now]
    if not due:
        return []
    if any(map(_was_heard, due)):
        return needs
    return [need for need in needs if not _was_heard(rows[need.key])]


def _was_heard(row: FollowUpAlert) -> bool:
    return row.sent_at is not None and row.trying_since is None


def _batch(channel: Channel, needs: list[Need], rows: Rows) -> Batch:
    follow_ups, row_ids = [need.follow_up for need in needs], [rows[need.key].pk for need in needs]
    return Batch(
        channel,
        wording.alert_about(follow_ups),
        FollowUpAlert.objects.filter(pk__in=row_ids),
        partial(_note_as_sent, row_ids, [each.pk for each in follow_ups]),
        longest_wait=LONGEST_WAIT,
        silent_wait=LONGEST_WAIT,
    )


def _note_as_sent(row_ids: list[int], follow_up_ids: list[int]) -> None:
    repeat_at = Now() + timedelta(minutes=settings.ENV.URGENT_REPEAT_MINUTES)
    FollowUpAlert.objects.filter(pk__in=row_ids).update(
        sent_at=Now(), due_at=repeat_at, held_until=Now(), trying_since=None
    )
    FollowUp.objects.filter(pk__in=follow_up_ids).update(alerted_at=Now())
