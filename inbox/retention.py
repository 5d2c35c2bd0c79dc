"""Wiping and removing what has been kept long enough, in small batches."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from axes.models import AccessLog
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from inbox.access import audit
from inbox.alerts import technical
from inbox.background.diagnosis import connection_is_lost
from inbox.errors import Failure
from inbox.intake import IDEMPOTENCY_WINDOW
from inbox.models import Attempt, AuditEntry, IdempotencyKey, Message, TechnicalAlert
from inbox.phrases import coded, joined, phrase

logger = logging.getLogger(__name__)

CHORE = "inbox.purge"
BATCH = 500
REST_PER_SECOND_OF_WORK = 4  # intake comes first
UNFINISHED = coded("purge_unfinished", "Unfinished: {steps}")


def remove(rows: QuerySet) -> None:
    rows.only("pk").delete()


@dataclass(frozen=True)
class Step:
    """One kind of row to purge. `apply` must change a row so that it is no longer among `rows`.

    Where no index finds `rows`, give as `among` a wider set, which is walked once by its key.
    """

    label: str
    rows: QuerySet
    apply: Callable[[QuerySet], object] = remove
    among: QuerySet | None = None

    def batches(self) -> Iterator[int]:
        """Purge one batch at a time, and yield the size of each."""
        started = time.monotonic()
        for page in self._pages():
            keys = page
            if self.among is not None:
                keys = list(self.rows.filter(pk__in=page).values_list("pk", flat=True))
            if keys:
                with transaction.atomic():
                    self.apply(self.rows.filter(pk__in=keys).order_by())
                yield len(keys)
            if len(page) == BATCH:
                time.sleep((time.monotonic() - started) * REST_PER_SECOND_OF_WORK)
            started = time.monotonic()

    def _pages(self) -> Iterator[list[Any]]:
        left = self.rows if self.among is None else self.among.order_by("pk")
        while page := list(left.values_list("pk", flat=True)[:BATCH]):
            yield page
            if self.among is not None:
                left = self.among.filter(pk__gt=page[-1]).order_by("pk")


class IncompletePurge(Failure):
    """Some steps failed, and all the others were done."""


RULES: list[Callable[[], list[Step]]] = []  # other apps add theirs


def days_ago(days: float) -> datetime:
    return timezone.now() - timedelta(days=min(days, 100_000))


def steps(message_days: float | None = None) -> list[Step]:
    env = settings.ENV
    days = env.RETENTION_MESSAGE_DAYS if message_days is None else message_days
    remove_before, audit_before = days_ago(days), days_ago(env.RETENTION_AUDIT_DAYS)
    settled = Message.objects.settled().order_by("finished_at")
    to_wipe = settled.filter(
        finished_at__range=(remove_before, days_ago(env.RETENTION_PAYLOAD_DAYS)),
        payload__isnull=False,
    )
    keys_before = timezone.now() - IDEMPOTENCY_WINDOW
    history, logins = LogEntry.objects.all(), AccessLog.objects.all()
    return [
        Step(
            phrase("messages removed"),
            settled.filter(finished_at__lt=remove_before),
            _remove_messages,
        ),
        Step(phrase("payloads wiped"), to_wipe, wipe_payloads),
        Step(
            phrase("idempotency keys removed"),
            IdempotencyKey.objects.filter(created_at__lt=keys_before),
        ),
        Step(
            phrase("undelivered alerts removed"),
            TechnicalAlert.objects.filter(queued_at__lt=days_ago(technical.KEPT_DAYS)),
        ),
        *(step for rule in RULES for step in rule()),
        Step(phrase("audit entries removed"), AuditEntry.objects.filter(at__lt=audit_before)),
        Step(
            phrase("admin history removed"),
            history.filter(action_time__lt=audit_before),
            among=history,
        ),
        Step(
            phrase("login records removed"),
            logins.filter(attempt_time__lt=audit_before),
            among=logins,
        ),
        Step(
            phrase("expired logins removed"), Session.objects.filter(expire_date__lt=timezone.now())
        ),
    ]


def purge(
    actor: audit.Actor | None = None,
    message_days: float | None = None,
    progress: Callable[[Step, Iterator[int]], Iterator[int]] = lambda step, batches: batches,
) -> dict[str, int]:
    """Count what each step purged. If a step fails, do the others and raise IncompletePurge."""
    done: dict[str, int] = {}
    failed: list[str] = []
    try:
        for step in steps(message_days):
            done[step.label] = 0
            try:
                for size in progress(step, step.batches()):
                    done[step.label] += size
            except Exception as error:
                logger.exception("The purge's step '%s' failed", step.label)
                failed.append(joined(" ", [step.label, f"({type(error).__name__})"]))
                if connection_is_lost():
                    connection.close()  # the next step opens another
    finally:
        actor = actor or audit.Actor("beat", phrase("daily retention"))
        audit.record(actor, phrase("purge"), _summarise(done, failed))
    if failed:
        raise IncompletePurge(UNFINISHED(steps=joined(", ", failed)))
    return done


def _summarise(done: dict[str, int], failed: list[str]) -> str:
    counts = (phrase("{count} {step}", count=n, step=label) for label, n in done.items() if n)
    summary = joined(", ", counts) or phrase("nothing")
    if failed:
        return phrase("{done}; unfinished: {steps}", done=summary, steps=joined(", ", failed))
    return summary


def _remove_messages(rows: QuerySet) -> None:
    # A DEAD row stays superseded after the row that superseded it has gone.
    dead = Message.objects.dead().filter(subject__in=list(rows.values_list("subject", flat=True)))
    dead.superseded().update(overtaken=True)
    remove(rows)


def wipe_payloads(rows: QuerySet) -> None:
    Attempt.objects.filter(message__in=rows, quoted__isnull=False).update(quoted=None)
    rows.update(payload=None, reading=None)
