"""How much is kept. Strangers have a room of their own, and cannot push out the hospital."""

from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, Sum
from django.db.models.functions import Now

from inbox import retention
from inbox.background import global_lock
from legacy_adapter.models import DroppedRequests, RefusedRequest, RefusedRequestQuerySet
from legacy_adapter.profile.routes import BATCH_BYTES

MIB = 2**20


class Room(NamedTuple):
    requests: int
    bytes: int
    largest_body: int


# By whether the sender is proven.
ROOMS = {True: Room(1000, 64 * MIB, BATCH_BYTES), False: Room(200, 16 * MIB, MIB)}


def trim(is_proven: bool) -> None:
    """Nobody waits for this: whoever is at it already counts again before leaving."""
    rows, room = RefusedRequest.objects.filter(is_proven=is_proven), ROOMS[is_proven]
    if not _exceeded(rows, room):
        return
    with global_lock.turn(f"trim refused requests {is_proven}") as has_turn:
        while has_turn and (measure := _exceeded(rows, room)):
            # Several at once, so that few requests of a flood have to come here.
            most = max(1, room.requests // 20) if isinstance(measure, Count) else 1
            with transaction.atomic():
                if _remove_oldest(rows.settled(), most):
                    continue
                if not (dropped := _drop(rows, measure, most)):
                    return
                counts = DroppedRequests.objects.filter(is_proven=is_proven)
                if not counts.update(count=F("count") + dropped, last_at=Now()):
                    counts.create(is_proven=is_proven, count=dropped)


def _exceeded(rows: RefusedRequestQuerySet, room: Room) -> Count | Sum | None:
    requests, size = Count("pk"), Sum("kept_bytes", default=0)
    used = rows.aggregate(requests=requests, bytes=size)
    if used["bytes"] > room.bytes:
        return size
    return requests if used["requests"] > room.requests else None


def _drop(rows: RefusedRequestQuerySet, measure: Count | Sum, most: int) -> int:
    """From the cause and the address that take the most, so that a flood pushes out only itself."""
    groups = rows.values("code", "address").annotate(taken=measure, size=Count("pk"))
    largest = groups.order_by("-taken")[0]
    its_rows = rows.filter(code=largest["code"], address=largest["address"])
    return _remove_oldest(its_rows, min(most, max(1, largest["size"] // 2)))


def _remove_oldest(rows: RefusedRequestQuerySet, most: int) -> int:
    oldest = rows.order_by("last_at", "pk").select_for_update(skip_locked=True)
    chosen = list(oldest.values_list("pk", flat=True)[:most])
    retention.remove(RefusedRequest.objects.filter(pk__in=chosen))
    return len(chosen)
