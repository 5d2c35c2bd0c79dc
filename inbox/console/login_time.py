"""What idle.js is told, with each page and when it asks."""

from typing import Any

from django.http import Http404, HttpRequest, JsonResponse

from inbox.logins import idleness


def make_context(request: HttpRequest) -> dict[str, Any] | None:
    """Tell a page that the full limit is left, since asking for the page was activity."""
    limit = idleness.limit_seconds()
    return _describe(request, limit) if limit and request.user.is_staff else None


def show(request: HttpRequest) -> JsonResponse:
    if not idleness.limit_seconds():
        raise Http404
    return JsonResponse(_describe(request, idleness.seconds_left(request)))


def _describe(request: HttpRequest, idle_seconds_left: float) -> dict[str, Any]:
    return {
        "user": request.user.pk,
        "limit": idleness.limit_seconds(),
        "left": idle_seconds_left,
        "at_most": request.session.get_expiry_age(),
    }
