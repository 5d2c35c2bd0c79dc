"""How a refused request stops waiting: it is taken in, dismissed, or superseded."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from django.conf import settings
from django.db import transaction

from inbox import intake, ledger
from inbox.access import audit
from inbox.intake import Receipt
from inbox.phrases import counted, joined, phrase
from legacy_adapter.intake import parsing, receiving
from legacy_adapter.intake.parsing import Corrections
from legacy_adapter.intake.receiving import Reception
from legacy_adapter.intake.refused import awaited
from legacy_adapter.intake.refused.scrubbing import MARK
from legacy_adapter.models import RefusedRequest, State
from legacy_adapter.refusal import Refusal
from legacy_adapter.repairs.refused import rereading, since_refusal
from legacy_adapter.repairs.refused.rereading import NotTakenIn
from legacy_adapter.repairs.refused.since_refusal import Finding
from survey.models import hashes
from survey.patients import identity

CHORE = audit.Actor("beat", phrase("Settling refused requests"))


class AlreadySettled(Exception):
    """The request no longer waits. The argument is its state."""


@transaction.atomic
def take_in(
    pk: int, actor: audit.Actor, note: str = "", corrections: Corrections | None = None
) -> list[Finding]:
    """Store the request's dispatches, except those that have come another way meanwhile.

    Returns what became of each dispatch. The messages commit with the request's new state.
    If nothing is to be stored and a dispatch differs from its survey, the request goes on waiting.
    """
    this_request = RefusedRequest.objects.filter(pk=pk)
    row = this_request.select_for_update().first()
    if row is None:
        raise NotTakenIn(phrase("It is no longer kept."))
    if row.state != State.WAITING:
        raise AlreadySettled(row.state)
    reception = read_to_take_in(row, corrections)
    subjects = [each.message.subject for each in reception.found]
    if len(subjects) > 1:
        ledger.lock(intake.BATCHES_LOCK)
    ledger.lock_all(subjects)  # the hospital or an import may be storing the same surveys now
    if any(each.message.kind == "SEND" for each in reception.found):
        identity.lock_against_change()  # or a worker could drop a stranger's change unseen
    findings = since_refusal.judge(row, [each.message.reading for each in reception.found])
    places = [place for place, finding in enumerate(findings) if not finding.is_skipped]
    if not places and any(finding.is_a_difference for finding in findings):
        return findings
    receipts = _store(reception, {place: findings[place] for place in places}, row.first_at)
    for place, receipt in zip(places, receipts, strict=True):
        if receipt.is_repeat:
            findings[place] = Finding.ARRIVED

    new = [receipt for receipt in receipts if not receipt.is_repeat]
    ids = [receipt.id for receipt in new if receipt.id]
    this_request.settle(State.TAKEN_IN if new else State.SUPERSEDED, message_ids=ids)
    what = phrase("{request}, as {rows}", request=row.name, rows=audit.describe_rows(ids))
    if corrections:
        changed = ", ".join(sorted({name for typed in corrections.values() for name in typed}))
        what = phrase("{pairs}; changed: {fields}", pairs=what, fields=changed)
    audit.record(actor, phrase("take in refused request"), what, note, subjects=subjects)
    return findings


def supersede_what_has_arrived() -> None:
    """Beat's chore: a request stops waiting once all its dispatches have come another way.

    Parsing takes time, so a round stops early. The random order gives each request its turn.
    """
    stop_at = time.monotonic() + settings.ENV.INBOX_SWEEP_SECONDS / 20
    intact = RefusedRequest.objects.waiting().filter(gap="")
    for pk in intact.order_by("?").values_list("pk", flat=True):
        if row := intact.filter(pk=pk).first():
            # Today's profile may find patients in it where the profile of its day found none.
            if not row.patient_keys and (keys := awaited.patient_keys_in(row)):
                intact.filter(pk=pk).update(patient_keys=keys)
            with suppress(NotTakenIn):
                _supersede_if_arrived(row)
        if time.monotonic() > stop_at:
            return


def dismiss(ids: Sequence[int], actor: audit.Actor, note: str = "") -> list[int]:
    """Dismiss the requests that still wait, and return their ids."""
    with transaction.atomic():
        waiting = RefusedRequest.objects.waiting().filter(pk__in=ids).order_by("pk")
        done = list(waiting.select_for_update().values_list("pk", flat=True))
        if RefusedRequest.objects.filter(pk__in=done).settle(State.DISMISSED):
            what = counted(
                "{count} refused request: {ids}",
                "{count} refused requests: {ids}",
                len(done),
                ids=", ".join(map(str, done)),
            )
            audit.record(actor, phrase("dismiss refused requests"), what, note)
    return done


def _supersede_if_arrived(row: RefusedRequest) -> None:
    dispatches = rereading.values_in(rereading.read_again(row))
    if dispatches and all(each.needs_nobody for each in since_refusal.judge(row, dispatches)):
        subjects = [hashes.subject(each["srvyDrawupNo"] or "") for each in dispatches]
        with transaction.atomic():
            if RefusedRequest.objects.filter(pk=row.pk).settle(State.SUPERSEDED):
                action = phrase("supersede refused request")
                audit.record(CHORE, action, row.name, subjects=subjects)


def read_to_take_in(row: RefusedRequest, corrections: Corrections | None = None) -> Reception:
    """Read the request by today's profile. Raises NotTakenIn unless it has messages to store."""
    reception = rereading.read_again(row)
    if corrections:
        if not rereading.faulty_dispatches(reception):
            raise NotTakenIn(phrase("The profile has changed, and the correction no longer fits."))
        try:
            reception.found = parsing.messages_in(reception.route, reception.view, corrections)
            reception.refusal = None
        except Refusal as refusal:
            reception.refusal = refusal
    _require_no_refusal(reception)
    if not reception.found:
        raise NotTakenIn(
            phrase("The profile ignores all that it holds, so it only needs dismissing.")
        )
    for each in reception.found:
        if any(MARK in (value or "") for value in (each.retry_key, *each.message.reading.values())):
            raise NotTakenIn(
                phrase("A value in it was the same as a key, and was left out with that.")
            )
    return reception


def _store(reception: Reception, chosen: dict[int, Finding], arrived_at: datetime) -> list[Receipt]:
    """Store the dispatches at the chosen places, which count from 0. Raises NotTakenIn."""
    found, reception.found = reception.found, []
    for place, finding in chosen.items():
        parsed = found[place]
        if finding is Finding.PATIENT_CHANGED:
            parsed = replace(parsed, message=since_refusal.without_mobile_number(parsed.message))
        reception.found.append(parsed)
    receiving.store(reception, arrived_at)
    _require_no_refusal(reception)
    return reception.receipts


def _require_no_refusal(reception: Reception) -> None:
    if reception.refusal:
        raise NotTakenIn(joined(" ", [phrase("It is still refused."), reception.refusal.detail]))
