"""One alert for the hospital's refused requests and one for strangers'. Codes and counts only."""

from collections.abc import Iterator

from django.db.models import Sum

from inbox.monitoring.alert_conditions import Condition
from inbox.phrases import counted, joined, phrase
from legacy_adapter.models import DroppedRequests, RefusedRequest

SCREEN = "admin:legacy_adapter_refusedrequest_changelist"
# Its end says "Recovered" before the title. That none waits is known; that none will come is not.
TITLES = {
    True: phrase("Refused requests of the hospital wait for an operator"),
    False: phrase("Refused requests without a valid key wait for an operator"),
}


def conditions(known: set[str]) -> Iterator[Condition]:
    for is_proven, title in TITLES.items():
        waiting = RefusedRequest.objects.waiting().filter(is_proven=is_proven)
        if by_code := dict(waiting.values_list("code").annotate(Sum("times")).order_by("code")):
            key = f"refused:{'hospital' if is_proven else 'strangers'}"
            detail = joined(" ", [_on_refusals(by_code), _on_dropped(is_proven)])
            yield Condition(key, title, detail, SCREEN)


def _on_refusals(by_code: dict[str, int]) -> str:
    causes = (phrase("{count} {code}", count=times, code=code) for code, times in by_code.items())
    return counted(
        "{count} refusal: {causes}. It may not be sent again.",
        "{count} refusals: {causes}. They may not be sent again.",
        sum(by_code.values()),
        causes=joined(", ", causes),
    )


def _on_dropped(is_proven: bool) -> str:
    dropped = DroppedRequests.objects.filter(is_proven=is_proven).first()
    if dropped is None:
        return ""
    return counted(
        "{count} more was dropped for lack of room.",
        "{count} more were dropped for lack of room.",
        dropped.count,
    )
