"""How much is kept. Strangers have a room of their own, and cannot push out the hospital."""

from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, Sum
from django.db.models.functions import Now

from inbox.background import exclusive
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
    rows = RefusedRequest.objects.filter(is_proven=is_proven)
    if not _exceeded(rows, ROOMS[is_proven]):
        return
    with exclusive.turn(f"trim refused requests {is_proven}") as has_turn:
        while has_turn and (measure := _exceeded(rows, ROOMS[is_proven])):
            with transaction.atomic():
                if not (_remove_oldest(rows.settled()) or _drop(rows, measure, is_proven)):
                    return


def _exceeded(rows: RefusedRequestQuerySet, room: Room) -> Count | Sum | None:
    requests, size = Count("pk"), Sum("kept_bytes", default=0)
    used = rows.aggregate(requests=requests, bytes=size)
    if used["bytes"] > room.bytes:
        return size
    return requests if used["requests"] > room.requests else None


def _drop(rows: RefusedRequestQuerySet, measure: Count | Sum, is_proven: bool) -> bool:
    """From the cause and the address that take the most, so that a flood pushes out only itself."""
    groups = rows.values("code", "address").annotate(taken=measure).order_by("-taken")
    largest = groups[0]
    if not _remove_oldest(rows.filter(code=largest["code"], address=largest["address"])):
        return False
    dropped = DroppedRequests.objects.filter(is_proven=is_proven)
    if not dropped.update(count=F("count") + 1, last_at=Now()):
        dropped.create(is_proven=is_proven, count=1)
    return True


def _remove_oldest(rows: RefusedRequestQuerySet) -> bool:
    oldest = rows.order_by("last_at", "pk").select_for_update(skip_locked=True).values("pk")[:1]
    return bool(RefusedRequest.objects.filter(pk__in=oldest).only("pk").delete()[0])
