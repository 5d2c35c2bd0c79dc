"""What the dashboard says before retention wipes answers, while they can still be exported."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from inbox.console import dashboard
from survey.privacy import answer_period

WARNING_DAYS = 30
MOST_COUNTED = 10_000  # the dashboard asks every few seconds


def banners() -> Iterator[dashboard.Banner]:
    if settings.ENV.RETENTION_ANSWER_DAYS is None:
        return
    to_be_wiped = _(
        "Answers will be wiped within {days} days, under RETENTION_ANSWER_DAYS. Responses: "
        "{responses}. Closed follow-ups: {follow_ups}. Export what must be kept."
    )
    spared = _(
        "Answers that are due to be wiped within {days} days stay only while their patients have "
        "an open survey or follow-up. Responses: {responses}. Closed follow-ups: {follow_ups}."
    )
    is_spared = answer_period.is_spared()
    for words, condition in ((to_be_wiped, ~is_spared), (spared, is_spared)):
        responses = _count(answer_period.old_responses(WARNING_DAYS).filter(condition))
        follow_ups = _count(answer_period.old_follow_ups(WARNING_DAYS).filter(condition))
        if responses or follow_ups:
            counts = {"responses": _format(responses), "follow_ups": _format(follow_ups)}
            yield dashboard.Banner("warn", words.format(days=WARNING_DAYS, **counts), "")


def _count(rows: QuerySet) -> int:
    return rows.values("pk")[: MOST_COUNTED + 1].count()


def _format(count: int) -> str:
    return f"{MOST_COUNTED:,}+" if count > MOST_COUNTED else f"{count:,}"
