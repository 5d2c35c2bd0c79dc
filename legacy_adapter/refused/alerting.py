"""One alert for the hospital's refused requests and one for strangers'. Codes and counts only."""

from collections.abc import Iterator

from django.db.models import Sum

from inbox.monitoring.alert_conditions import Condition
from legacy_adapter.models import DroppedRequests, RefusedRequest

SCREEN = "admin:legacy_adapter_refusedrequest_changelist"
# Its end says "Recovered" before the title. That none waits is known; that none will come is not.
TITLES = {
    True: "Refused requests of the hospital wait for an operator",
    False: "Refused requests without a valid key wait for an operator",
}


def conditions(known: set[str]) -> Iterator[Condition]:
    for is_proven, title in TITLES.items():
        waiting = RefusedRequest.objects.waiting().filter(is_proven=is_proven)
        if by_code := dict(waiting.values_list("code").annotate(Sum("times")).order_by("code")):
            causes = ", ".join(f"{times} {code}" for code, times in by_code.items())
            detail = f"{sum(by_code.values())} refusal(s): {causes}. They may not be sent again."
            if dropped := DroppedRequests.objects.filter(is_proven=is_proven).first():
                detail += f" {dropped.count} more were dropped for lack of room."
            key = f"refused:{'hospital' if is_proven else 'strangers'}"
            yield Condition(key, title, detail, SCREEN)
