"""The one alert that a department gets on a working day, while its list has anything on it.

It says the department, a count and a link, and nothing of any patient.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from inbox.alerts.channels import Alert, Channel
from inbox.alerts.sender import Batch
from inbox.phrases import counted, phrase
from survey.alerting.routes import AT_ONCE, Routes
from survey.models import Digest, Group, Review

LONGEST_WAIT = timedelta(minutes=15)  # between two tries at a channel that is down


def last_time() -> datetime:
    """The newest time for a digest that has come."""
    now, env = timezone.localtime(), settings.ENV
    moment = datetime.combine(now.date(), env.REVIEW_DIGEST_AT, now.tzinfo)
    while moment > now or moment.weekday() not in env.REVIEW_DIGEST_DAYS:
        moment -= timedelta(days=1)
    return moment


def queue() -> None:
    """Beat's chore. A digest that no channel took gives way to the next working day's."""
    moment = last_time()
    Digest.objects.filter(day__lt=moment.date()).delete()
    waiting = Review.objects.open().filter(opened_at__lte=moment)
    waiting = waiting.exclude(assignment__group__in=Digest.objects.values("group"))
    if group_ids := set(waiting.values_list("assignment__group", flat=True).distinct()):
        routes = Routes()
        digests = [
            Digest(group_id=group_id, day=moment.date(), channel=channel.key)
            for group_id in group_ids
            for channel in _channels_of(group_id, routes)
        ]
        Digest.objects.bulk_create(digests, ignore_conflicts=True)


def batches() -> Iterator[Batch]:
    due = Digest.objects.filter(is_sent=False, due_at__lte=Now(), held_until__lte=Now())
    for digest in due.select_related("group"):
        row = Digest.objects.filter(pk=digest.pk)
        channels = {each.key: each for each in _channels_of(digest.group_id, Routes())}
        reviews = Review.objects.open().filter(assignment__group=digest.group)
        patients = reviews.values("assignment__recipient__account").distinct().count()
        if patients and digest.channel in channels:
            alert, note_as_sent = _word(digest.group, patients), partial(row.update, is_sent=True)
            yield Batch(
                channels[digest.channel],
                alert,
                row,
                note_as_sent,
                longest_wait=LONGEST_WAIT,
                silent_wait=LONGEST_WAIT,
            )
        else:
            row.delete()


def _channels_of(group_id: int, routes: Routes) -> list[Channel]:
    """The channels that hear of an urgent answer first. An escalation gets no digest."""
    return [channel for channel, delay in routes.delays(group_id).items() if delay == AT_ONCE]


def _word(group: Group, patients: int) -> Alert:
    headline = phrase("To review today: {department}", department=group.full_name)
    detail = counted(
        "{count} patient has answers to read, or a missed time point.",
        "{count} patients have answers to read, or a missed time point.",
        patients,
    )
    return Alert.worded("info", headline, f"{settings.ADMIN_URL}{reverse('admin:reviews')}", detail)
