"""Erasing one patient everywhere."""

from django.db import transaction
from django.db.models import QuerySet

from inbox import ledger, retention
from inbox.access import audit
from inbox.models import Box, IdempotencyKey, Message
from survey import keys
from survey.models import Assignment, GuestAccount, Notice, Response


class StillOpen(Exception):
    """The argument is the ids of the patient's open rows."""


def erase(patient_number: str, actor: audit.Actor, dry_run: bool = False) -> dict[str, list[int]]:
    """What went, or would go: the rows' ids, by kind."""
    key = keys.patient(patient_number)
    messages = Message.objects.filter(owner_key=key)
    surveys = Assignment.objects.filter(recipient__account__patient_key=key)
    account = GuestAccount.objects.filter(patient_key=key)
    idempotency_keys = IdempotencyKey.objects.filter(owner_key=key)
    holdings: dict[str, QuerySet] = {
        "inbox messages": messages.filter(box=Box.INBOX),
        "outbox entries": messages.filter(box=Box.OUTBOX),
        "surveys": surveys,
        "notices": Notice.objects.filter(assignment__in=surveys),
        "responses": Response.objects.filter(assignment__in=surveys),
        "guest accounts": account,
        "idempotency keys": idempotency_keys,
    }
    with transaction.atomic():
        ledger.lock_all(
            [
                *messages.values_list("subject", flat=True),
                *surveys.values_list("subject", flat=True),
            ]
        )
        # Read once: a message that arrives from now on is new business, and must not be touched.
        found = {kind: list(rows.values_list("pk", flat=True)) for kind, rows in holdings.items()}
        if still_open := list(messages.open().values_list("pk", flat=True)):
            raise StillOpen(still_open)
        if not dry_run:
            for kind, rows in holdings.items():
                retention.remove(rows.filter(pk__in=found[kind]))
        summary = ", ".join(f"{len(ids)} {kind}" for kind, ids in found.items())
        audit.record(actor, "preview erasure" if dry_run else "erase patient", summary)
    return found
