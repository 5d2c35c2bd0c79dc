"""What an operator can do with a refused request: take it in after all, or dismiss it."""

from collections.abc import Sequence

from django.db import transaction

from inbox.access import audit
from inbox.intake import Receipt
from inbox.phrases import counted, joined, phrase
from legacy_adapter import profile, receiving
from legacy_adapter.arrival import Arrival
from legacy_adapter.models import RefusedRequest, State
from legacy_adapter.profile.routes import Route
from legacy_adapter.reading import Found
from legacy_adapter.refused.capture import Capture, headers_read_by
from legacy_adapter.refused.scrubbing import MARK
from survey import keys


class NotTakenIn(Exception):
    """The argument says why, and names no patient. Nothing was stored."""


class AlreadySettled(Exception):
    """The argument is its state."""


def take_in(pk: int, actor: audit.Actor, note: str = "") -> list[Receipt]:
    """Through today's profile, as admitted. Its messages commit with its state, so only once."""
    one = RefusedRequest.objects.filter(pk=pk)
    with transaction.atomic():
        row = one.select_for_update().first()
        if row is None:
            raise NotTakenIn(phrase("It is no longer kept."))
        if row.state != State.WAITING:
            raise AlreadySettled(row.state)
        capture = Capture.of(row)
        if row.gap or capture is None:
            raise NotTakenIn(row.get_gap_display())
        arrival = Arrival(capture.parcel, is_admitted=True)
        reception = receiving.read(_routes_for(capture), arrival)
        _require_intact(reception.found)
        receiving.store(reception)
        if reception.refusal:
            causes = [phrase("It is still refused."), reception.refusal.detail]
            raise NotTakenIn(joined(" ", causes))
        if not reception.found:
            raise NotTakenIn(
                phrase("The profile ignores all that it holds, so it only needs dismissing.")
            )
        one.settle(State.TAKEN_IN)
        ids = [receipt.id for receipt in reception.receipts if receipt.id]
        subjects = [keys.subject(each.message.survey_number) for each in reception.found]
        what = phrase("{request}, as {rows}", request=row.name, rows=audit.rows(ids))
        audit.record(actor, phrase("take in refused request"), what, note, subjects=subjects)
    return reception.receipts


def dismiss(ids: Sequence[int], actor: audit.Actor, note: str = "") -> list[int]:
    """Returns those that still waited."""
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


def _routes_for(capture: Capture) -> list[Route]:
    head = capture.head
    routes = profile.current().routes_at(head["path"])
    if not routes:
        raise NotTakenIn(phrase("The profile has no route at its path."))
    if routes[0].path and routes[0].method != head["method"]:
        raise NotTakenIn(phrase("Its route takes only {method}.", method=routes[0].method))
    if lost := set(head["left_out"]) & set().union(*map(headers_read_by, routes)):
        raise NotTakenIn(
            phrase("Its route now reads the header {name}, which was not kept.", name=min(lost))
        )
    return routes


def _require_intact(found: list[Found]) -> None:
    for each in found:
        if any(MARK in (value or "") for value in (each.retry_key, *each.message.reading.values())):
            raise NotTakenIn(
                phrase("A value in it was the same as a key, and was left out with that.")
            )
