"""What the dashboard says while refused requests wait."""

from collections.abc import Iterator

from django.urls import reverse
from django.utils.translation import ngettext

from inbox.console import dashboard
from legacy_adapter.models import RefusedRequest, State
from legacy_adapter.repairs.refused.alerting import SCREEN


def banners() -> Iterator[dashboard.Banner]:
    waiting = RefusedRequest.objects.waiting()
    url = f"{reverse(SCREEN)}?state__exact={State.WAITING}"
    if count := waiting.filter(is_proven=True).count():
        words = ngettext(
            "{requests} request of the hospital was refused. See why",
            "{requests} requests of the hospital were refused. See why",
            count,
        )
        yield dashboard.Banner("bad", words.format(requests=f"{count:,}"), f"{url}&sender=proven")
    if count := waiting.filter(is_proven=False).count():
        words = ngettext(
            "{requests} request without a valid key was refused. See why",
            "{requests} requests without a valid key were refused. See why",
            count,
        )
        yield dashboard.Banner(
            "warn", words.format(requests=f"{count:,}"), f"{url}&sender=unproven"
        )
