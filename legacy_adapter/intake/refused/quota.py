"""How much is kept. Unproven senders have their own allowance, and never use the hospital's."""

from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, F, Sum
from django.db.models.functions import Now

from inbox import retention
from inbox.background import global_lock
from legacy_adapter.models import DroppedRequests, RefusedRequest, RefusedRequestQuerySet, State
from legacy_adapter.profile.routes import BATCH_BYTES

MIB = 2**20
USAGE = {"requests": Count("pk"), "bytes": Sum("kept_bytes", default=0)}


class Allowance(NamedTuple):
    requests: int
    bytes: int
    largest_body: int


# By whether the sender is proven.
ALLOWANCES = {True: Allowance(1000, 64 * MIB, BATCH_BYTES), False: Allowance(200, 16 * MIB, MIB)}


def trim(is_proven: bool) -> None:
    """Remove requests until the rest fit. If another process is trimming, leave it to that one."""
    rows, allowance = RefusedRequest.objects.filter(is_proven=is_proven), ALLOWANCES[is_proven]
    if not _exceeded_limit(rows, allowance):
        return
    with global_lock.try_to_hold(f"trim refused requests {is_proven}") as has_turn:
        while has_turn and (limit := _exceeded_limit(rows, allowance)):
            # Several at once, so that few requests of a flood have to come here.
            most = max(1, allowance.requests // 20) if limit == "requests" else 1
            with transaction.atomic():
                if _remove_oldest(rows.exclude(state=State.WAITING), most):
                    continue
                dropped = _drop_from_largest_group(rows, limit, most)
                if not dropped:
                    return
                counts = DroppedRequests.objects.filter(is_proven=is_proven)
                if not counts.update(count=F("count") + dropped, last_at=Now()):
                    counts.create(is_proven=is_proven, count=dropped)


def _exceeded_limit(rows: RefusedRequestQuerySet, allowance: Allowance) -> str | None:
    """The key in USAGE of a limit that the rows exceed."""
    used = rows.aggregate(**USAGE)
    if used["bytes"] > allowance.bytes:
        return "bytes"
    return "requests" if used["requests"] > allowance.requests else None


def _drop_from_largest_group(rows: RefusedRequestQuerySet, limit: str, most: int) -> int:
    """Requests are grouped by cause and address, so that a flood pushes out only itself."""
    largest: Any = rows.values("code", "address").annotate(**USAGE).order_by(f"-{limit}")[0]
    group = rows.filter(code=largest["code"], address=largest["address"])
    return _remove_oldest(group, min(most, max(1, largest["requests"] // 2)))


def _remove_oldest(rows: RefusedRequestQuerySet, most: int) -> int:
    oldest = rows.order_by("last_at", "pk").select_for_update(skip_locked=True)
    chosen = list(oldest.values_list("pk", flat=True)[:most])
    retention.remove(RefusedRequest.objects.filter(pk__in=chosen))
    return len(chosen)
