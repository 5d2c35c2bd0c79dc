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

# These three times and the worker's rounds must add up to less than the promised ten seconds.
GATHERING = timedelta(seconds=2)  # answers that come within this time make one alert
OUTAGE_AFTER = timedelta(seconds=4)  # then the escalations and the settings' channels are tried
LONGEST_WAIT = timedelta(seconds=5)  # between two tries at a channel that is down

Rows = dict[tuple[int, str], FollowUpAlert]  # by the follow-up's id and the channel's key


@dataclass(frozen=True)
class Need:
    """A channel should be alerted to a follow-up, from the time `since`."""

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
    now = follow_ups[0].now  # the database's clock, which gave every other time here
    rows = _stored_rows()
    needs = list(_needs(follow_ups, rows, now))
    if new_rows := [_new_row(need) for need in needs if need.key not in rows]:
        FollowUpAlert.objects.bulk_create(new_rows, ignore_conflicts=True)
        rows = _stored_rows()

    # Untaken and overdue follow-ups are worded differently, so they get separate alerts.
    by_alert: defaultdict[tuple[Channel, bool], list[Need]] = defaultdict(list)
    for need in needs:
        if need.key in rows and rows[need.key].held_until <= now:
            by_alert[need.channel, need.follow_up.taken_at is None].append(need)
    for candidates in by_alert.values():
        if chosen := _choose_for_alert(candidates, rows, now):
            yield _batch(chosen[0].channel, chosen, rows)


def _stored_rows() -> Rows:
    stored = FollowUpAlert.objects.filter(follow_up__closed_at=None)
    return {(row.follow_up_id, row.channel): row for row in stored}


def _needs(follow_ups: Sequence[FollowUp], rows: Rows, now: datetime) -> Iterator[Need]:
    routes = Routes()
    usual_delays, outage_delays = cache(routes.delays), cache(routes.in_an_outage)
    for follow_up in follow_ups:
        delays = usual_delays(follow_up.group_id)
        first_channels = [channel for channel, delay in delays.items() if delay == AT_ONCE]
        if all(_is_failing(rows.get((follow_up.pk, each.key)), now) for each in first_channels):
            delays = outage_delays(follow_up.group_id)
        for channel, delay in delays.items():
            since = follow_up.needs_someone_from + delay
            if since <= now:
                yield Need(follow_up, channel, since)


def _is_failing(row: FollowUpAlert | None, now: datetime) -> bool:
    return bool(row and row.trying_since and now - row.trying_since > OUTAGE_AFTER)


def _new_row(need: Need) -> FollowUpAlert:
    return FollowUpAlert(
        follow_up=need.follow_up,
        channel=need.channel.key,
        due_at=need.since + GATHERING,
        held_until=need.since,
    )


def _choose_for_alert(needs: list[Need], rows: Rows, now: datetime) -> list[Need]:
    """A first alert covers the follow-ups that are new to the channel. A repeat covers all."""
    due = [rows[need.key] for need in needs if rows[need.key].due_at <= now]
    if not due:
        return []
    is_repeat = any(_was_delivered(row) for row in due)
    return [need for need in needs if is_repeat or not _was_delivered(rows[need.key])]


def _was_delivered(row: FollowUpAlert) -> bool:
    return row.sent_at is not None and row.trying_since is None


def _batch(channel: Channel, needs: list[Need], rows: Rows) -> Batch:
    follow_ups = [need.follow_up for need in needs]
    row_ids = [rows[need.key].pk for need in needs]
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
