from django.http import HttpRequest

from inbox.access import client_address
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.profile.paths import Parcel
from legacy_adapter.refusal import Refusal, too_large


def read(request: HttpRequest, limit: int) -> Arrival:
    """With one byte over the limit, if there is one, and not yet admitted."""
    query = request.META.get("QUERY_STRING", "")
    body, refusal = b"", None
    try:
        body = query.encode("latin-1") if request.method == "GET" else request.read(limit + 1)
    except Refusal as broken:  # the web server could not take it
        refusal = too_large(limit) if broken.code == "too_large" else broken
    charset = (request.content_params or {}).get("charset", "")
    return Arrival(
        Parcel(body, charset, request.headers, query),
        refusal=refusal,
        address=client_address.of(request),
        method=request.method or "",
        path=request.path_info,
    )
