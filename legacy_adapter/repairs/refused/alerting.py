"""The alerts about refused requests that wait. They give only codes and counts."""

from collections.abc import Iterator

from django.db.models import Sum

from inbox.monitoring.alert_conditions import Condition
from inbox.phrases import counted, joined, phrase
from legacy_adapter.models import DroppedRequests, RefusedRequest

SCREEN = "admin:legacy_adapter_refusedrequest_changelist"
# By whether the sender is proven. A title must still be true after "Recovered:", and we know only
# that no request waits any more, not that the cause is mended.
TITLES = {
    True: phrase("Refused requests of the hospital wait for an operator"),
    False: phrase("Refused requests without a valid key wait for an operator"),
}


def conditions(known: set[str]) -> Iterator[Condition]:
    for is_proven, title in TITLES.items():
        waiting = RefusedRequest.objects.waiting().filter(is_proven=is_proven)
        by_code = dict(waiting.values_list("code").annotate(Sum("times")).order_by("code"))
        if by_code:
            key = f"refused:{'hospital' if is_proven else 'strangers'}"
            yield Condition(key, title, joined(" ", _describe(by_code, is_proven)), SCREEN)


def _describe(by_code: dict[str, int], is_proven: bool) -> Iterator[str]:
    causes = (phrase("{count} {code}", count=times, code=code) for code, times in by_code.items())
    yield counted(
        "{count} refusal: {causes}. It may not be sent again.",
        "{count} refusals: {causes}. They may not be sent again.",
        sum(by_code.values()),
        causes=joined(", ", causes),
    )
    if dropped := DroppedRequests.objects.filter(is_proven=is_proven).first():
        yield counted(
            "{count} more was dropped for lack of room.",
            "{count} more were dropped for lack of room.",
            dropped.count,
        )
