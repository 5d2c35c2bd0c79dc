"""When a survey's next reminder is due."""

from datetime import datetime, timedelta
from itertools import pairwise

from django.conf import settings

from survey.models import Notice

LONGEST_HOURS = 24 * 366


def next_after(notice: Notice, sent_at: datetime) -> datetime | None:
    """When the next reminder is due, after this notice or reminder went out at `sent_at`.

    A reminder is skipped if the message before it went out more than halfway to its hour.
    """
    hours = notice.assignment.form.reminder_hours
    if hours is None:
        hours = settings.ENV.REMINDER_HOURS
    first_at = sent_at
    if hours and notice.reminds_of:
        first_at = Notice.objects.get(pk=notice.reminds_of).accepted_at or sent_at
    for previous_hour, hour in pairwise([0, *sorted(set(hours))]):
        halfway = first_at + timedelta(hours=(previous_hour + hour) / 2)
        if sent_at < halfway:
            return first_at + timedelta(hours=hour)
    return None
