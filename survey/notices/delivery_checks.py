"""Beat's chore that asks the provider whether the notices that it accepted have arrived."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from typing import TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from inbox import ledger
from inbox.background.diagnosis import as_failure
from inbox.errors import Failure, Outage
from inbox.ledger.subject_batches import run_in_locked_batches
from inbox.outbound import call_budget
from inbox.phrases import phrase, recipes_of
from inbox.telemetry import tracing
from survey.models import Notice
from survey.notices import outcomes, provider, waves
from survey.notices.provider import Delivery, Provider

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")

GIVE_UP_AFTER = timedelta(days=3)  # as long as KakaoTalk keeps a message for a phone that is off
GIVE_UP_IN_OUTAGE_AFTER = timedelta(days=30)
# Brief, because notices that are waiting to be sent need this worker too.
LONGEST_ROUND_SECONDS = 2
FEWEST_WORTH_A_LIST = 5


def follow_notices() -> None:
    sender = provider.configured()
    if sender is None:
        return
    stop_at = time.monotonic() + min(settings.ENV.INBOX_SWEEP_SECONDS / 2, LONGEST_ROUND_SECONDS)
    listed_waves = set()
    with call_budget.open_budget():
        while time.monotonic() < stop_at and (notice := _claim_next()):
            wave = waves.start_of(notice.tried_at) if notice.tried_at else None
            if wave and wave not in listed_waves and sender.lists_waves:
                listed_waves.add(wave)
                if notice.receipt in _follow_wave(sender, wave, notice):
                    continue
            try:
                with tracing.span("follow notice", notice.assignment.trace_context):
                    _record_one(notice, _ask(sender, notice), GIVE_UP_AFTER)
            except Outage as outage:
                _record_one(notice, _unknown_delivery(outage), GIVE_UP_IN_OUTAGE_AFTER)
                return


@transaction.atomic
def _claim_next() -> Notice | None:
    """Take a notice that is due a check. Its next check is booked first, in case of a crash."""
    due = Notice.objects.filter(follow_at__lte=timezone.now()).order_by("follow_at")
    notice = due.select_for_update(skip_locked=True).first()
    if notice:
        _book_check(Notice.objects.filter(pk=notice.pk))
    return notice


def _book_check(notices: QuerySet[Notice], **also: object) -> None:
    """The wait is half of the notice's age, so that checks become rarer."""
    now, soonest = Value(timezone.now()), timedelta(seconds=settings.ENV.INBOX_SWEEP_SECONDS)
    age = now - Coalesce(F("accepted_at"), now)
    notices.update(follow_at=now + Greatest(age * 0.5, Value(soonest)), **also)


def _follow_wave(sender: Provider, start: datetime, first: Notice) -> set[str]:
    """Record what the provider lists of a wave, and return the receipts that the list covered."""
    soon = timezone.now() + waves.LENGTH
    others = Notice.objects.filter(
        follow_at__lte=soon, tried_at__gte=start, tried_at__lt=start + waves.LENGTH
    ).exclude(pk=first.pk)
    subject_of = dict(others.values_list("receipt", "assignment__subject"))
    if len(subject_of) + 1 < FEWEST_WORTH_A_LIST:
        return set()
    subject_of[first.receipt] = first.assignment.subject
    listed = _list_wave(sender, start, set(subject_of))

    def record_listed(subjects: list[str]) -> None:
        _record(Notice.objects.filter(assignment__subject__in=subjects), listed, GIVE_UP_AFTER)

    run_in_locked_batches(record_listed, dict.fromkeys(subject_of[receipt] for receipt in listed))
    return set(listed)


def _list_wave(sender: Provider, start: datetime, receipts: set[str]) -> dict[str, Delivery | None]:
    found: dict[str, Delivery | None] = {}
    wave, seen = waves.name_of(start), set[str]()
    stop_at = time.monotonic() + settings.ENV.INBOX_LEASE_SECONDS / 5
    for number in count(1):
        try:
            page = _call("deliveries", wave, partial(sender.deliveries, wave, start, number))
        except Failure as failure:
            logger.warning("A wave of notices could not be listed: %s", failure)
            break
        found |= {receipt: page[receipt] for receipt in receipts & page.keys()}
        has_nothing_new = page.keys() <= seen
        if has_nothing_new or len(found) == len(receipts) or time.monotonic() > stop_at:
            break
        seen |= page.keys()
    return found


def _ask(sender: Provider, notice: Notice) -> Delivery | None:
    """Raise only an Outage: any other failure concerns this notice alone."""
    ask = partial(sender.delivery, notice.receipt)
    try:
        return _call("delivery", notice.assignment.subject, ask)
    except Outage:
        raise
    except Failure as failure:
        logger.warning("A notice could not be followed: %s", failure)
        return _unknown_delivery(failure)


def _call(operation: str, target: str, once: Callable[[], Answer]) -> Answer:
    try:
        return provider.SERVICE.call(operation, target, once, repeatable=False)
    except Exception as error:
        raise as_failure(error) from None


def _unknown_delivery(failure: Failure) -> Delivery:
    note = phrase("Whether it arrived is unknown. {cause}.", cause=failure.cause)
    return Delivery(False, note, is_certain=False)


@transaction.atomic
def _record_one(notice: Notice, delivery: Delivery | None, give_up_after: timedelta) -> None:
    ledger.lock(notice.assignment.subject)
    _record(Notice.objects.filter(pk=notice.pk), {notice.receipt: delivery}, give_up_after)


def _record(
    notices: QuerySet[Notice], by_receipt: Mapping[str, Delivery | None], give_up_after: timedelta
) -> None:
    arrived, undecided = defaultdict(list), defaultdict(list)  # by note, for one UPDATE each
    for notice in notices:
        if notice.follow_at is None or notice.receipt not in by_receipt:
            continue
        delivery = by_receipt[notice.receipt]
        note = delivery.note if delivery else ""
        if delivery and delivery.is_certain and delivery.arrived:
            arrived[note].append(notice)
        elif delivery and delivery.is_certain:
            outcomes.give_up(notice, note)
        elif notice.accepted_at and timezone.now() - notice.accepted_at > give_up_after:
            note = note or phrase("The provider never said how it ended.")
            outcomes.end(notice, note, Notice.State.ACCEPTED)
        else:
            undecided[note].append(notice.pk)
    for note, alike in arrived.items():
        outcomes.mark_delivered(alike, note)
    for note, ids in undecided.items():
        _book_check(Notice.objects.filter(pk__in=ids), note=note, phrases=recipes_of(note=note))
