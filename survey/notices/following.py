"""Accepted is not delivered: beat's chore that asks the provider how each notice ended."""

import logging
import time
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.errors import Failure, Outage
from inbox.outbound import call_budget
from inbox.telemetry import tracing
from inbox.worker import as_failure
from survey.models import Notice
from survey.notices import outcomes, provider
from survey.notices.provider import Delivery

logger = logging.getLogger(__name__)

GIVE_UP_AFTER = timedelta(days=3)  # as long as KakaoTalk keeps a message for a phone that is off
GIVE_UP_IN_OUTAGE_AFTER = timedelta(days=30)
# Brief, because notices that are waiting to be sent need this worker too.
LONGEST_ROUND_SECONDS = 2


def follow_notices() -> None:
    sender = provider.configured()
    stop_at = time.monotonic() + min(settings.ENV.INBOX_SWEEP_SECONDS / 2, LONGEST_ROUND_SECONDS)
    while sender and time.monotonic() < stop_at and (notice := _take_one()):
        try:
            with tracing.span("follow notice", notice.assignment.trace_context):
                _record(notice, _ask(sender, notice), GIVE_UP_AFTER)
        except Outage as outage:
            _record(notice, _unknown(outage), GIVE_UP_IN_OUTAGE_AFTER)
            return


@transaction.atomic
def _take_one() -> Notice | None:
    """Book the next look before this one, so that a crash only delays it."""
    now = timezone.now()
    due = Notice.objects.filter(follow_at__lte=now).order_by("follow_at")
    notice = due.select_for_update(skip_locked=True).first()
    if notice:
        age = now - (notice.accepted_at or now)
        notice.follow_at = now + max(age / 2, timedelta(seconds=settings.ENV.INBOX_SWEEP_SECONDS))
        notice.save(update_fields=["follow_at"])
    return notice


def _ask(sender: provider.Provider, notice: Notice) -> Delivery | None:
    """Raises only an Outage: any other failure concerns this notice alone."""
    ask = partial(sender.delivery, notice.receipt)
    try:
        with call_budget.opened():
            subject = notice.assignment.subject
            return provider.SERVICE.call("delivery", subject, ask, repeatable=False)
    except Exception as error:
        failure = as_failure(error)
    if isinstance(failure, Outage):
        raise failure
    logger.warning("A notice could not be followed: %s", failure)
    return _unknown(failure)


def _unknown(failure: Failure) -> Delivery:
    note = f"Whether it arrived is unknown. {failure.cause}."
    return Delivery(False, note, is_certain=False)


@transaction.atomic
def _record(notice: Notice, delivery: Delivery | None, patience: timedelta) -> None:
    ledger.lock(notice.assignment.subject)
    followed = Notice.objects.filter(pk=notice.pk, follow_at__isnull=False)
    if not followed.exists():
        return
    note = delivery.note if delivery else ""
    if delivery and delivery.is_certain:
        if delivery.arrived:
            outcomes.end(notice, note, Notice.State.DELIVERED)
        else:
            outcomes.give_up(notice, note)
    elif notice.accepted_at and timezone.now() - notice.accepted_at > patience:
        outcomes.end(notice, note or "The provider never said how it ended.", Notice.State.ACCEPTED)
    elif note != notice.note:
        followed.update(note=note)
