"""Accepted is not delivered: beat's chore that asks the provider how each notice ended."""

import time
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from inbox import ledger
from inbox.errors import Outage
from inbox.outbound import call_budget
from inbox.telemetry import tracing
from survey.models import Notice
from survey.notices import outcomes, provider

GIVE_UP_AFTER = timedelta(days=3)


def follow_notices() -> None:
    sender = provider.configured()
    # Briefly, because notices that are waiting to be sent need this worker too.
    stop_at = time.monotonic() + min(settings.ENV.INBOX_SWEEP_SECONDS / 2, 2)
    while sender and time.monotonic() < stop_at and (notice := _take_one()):
        try:
            with tracing.span("follow notice", notice.assignment.trace_context):
                _follow(sender, notice)
        except Outage:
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


def _follow(sender: provider.Provider, notice: Notice) -> None:
    subject = notice.assignment.subject
    with call_budget.opened():
        ask = partial(sender.delivery, notice.receipt)
        delivery = provider.SERVICE.call("delivery", subject, ask, repeatable=False)
    with transaction.atomic():
        ledger.lock(subject)
        if not Notice.objects.filter(pk=notice.pk, follow_at__isnull=False).exists():
            return
        if delivery and delivery.arrived:
            outcomes.end(notice, delivery.note, Notice.State.DELIVERED)
        elif delivery:
            outcomes.give_up(notice, delivery.note)
        elif notice.accepted_at and timezone.now() - notice.accepted_at > GIVE_UP_AFTER:
            outcomes.end(notice, "The provider never said how it ended.", Notice.State.ACCEPTED)
