"""Wiping and removing what has been kept long enough, in small batches."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from axes.models import AccessLog
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from inbox.access import audit
from inbox.intake import IDEMPOTENCY_WINDOW
from inbox.models import Attempt, AuditEntry, IdempotencyKey, Message

BATCH = 500
REST_PER_SECOND_OF_WORK = 4  # intake comes first


def remove(rows: QuerySet) -> None:
    rows.only("pk").delete()


@dataclass(frozen=True)
class Step:
    """`apply` must take rows out of `rows`, which is asked again until it is empty."""

    label: str
    rows: QuerySet
    apply: Callable[[QuerySet], object] = remove

    def batches(self) -> Iterator[int]:
        while keys := list(self.rows.values_list("pk", flat=True)[:BATCH]):
            started = time.monotonic()
            with transaction.atomic():
                self.apply(self.rows.filter(pk__in=keys).order_by())
            yield len(keys)
            if len(keys) == BATCH:
                time.sleep((time.monotonic() - started) * REST_PER_SECOND_OF_WORK)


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
    return [
        Step("messages removed", settled.filter(finished_at__lt=remove_before), _remove_messages),
        Step("payloads wiped", to_wipe, _wipe_payloads),
        Step("idempotency keys removed", IdempotencyKey.objects.filter(created_at__lt=keys_before)),
        *(step for rule in RULES for step in rule()),
        Step("audit entries removed", AuditEntry.objects.filter(at__lt=audit_before)),
        Step("admin history removed", LogEntry.objects.filter(action_time__lt=audit_before)),
        Step("login records removed", AccessLog.objects.filter(attempt_time__lt=audit_before)),
        Step("expired logins removed", Session.objects.filter(expire_date__lt=timezone.now())),
    ]


def purge(
    actor: audit.Actor | None = None,
    message_days: float | None = None,
    progress: Callable[[Step, Iterator[int]], Iterator[int]] = lambda step, batches: batches,
) -> dict[str, int]:
    done: dict[str, int] = {}
    try:
        for step in steps(message_days):
            done[step.label] = 0
            for size in progress(step, step.batches()):
                done[step.label] += size
    finally:
        summary = ", ".join(f"{count} {label}" for label, count in done.items() if count)
        audit.record(actor or audit.Actor("beat", "daily retention"), "purge", summary or "nothing")
    return done


def _remove_messages(rows: QuerySet) -> None:
    # A DEAD row stays superseded after the row that superseded it has gone.
    dead = Message.objects.dead().filter(subject__in=list(rows.values_list("subject", flat=True)))
    dead.superseded().update(overtaken=True)
    remove(rows)


def _wipe_payloads(rows: QuerySet) -> None:
    Attempt.objects.filter(message__in=rows, quoted__isnull=False).update(quoted=None)
    rows.update(payload=None)
