"""How long a login has left under LOGIN_IDLE_MINUTES, and what idle.js is told of that."""

from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, JsonResponse
from django.utils import timezone

from inbox.logins.models import Activity


def limit_seconds() -> float:
    """The limit on idle time, or 0 if idle logins do not end."""
    return float(settings.ENV.LOGIN_IDLE_MINUTES * 60)


def note_activity(request: HttpRequest) -> None:
    if limit_seconds():
        Activity.objects.bulk_create(
            [Activity(session_id=request.session.session_key, at=timezone.now())],
            update_conflicts=True,
            unique_fields=["session"],
            update_fields=["at"],
        )


def seconds_left(request: HttpRequest) -> float:
    """A login from before the setting was turned on is timed from its next request."""
    now = timezone.now()
    last, _ = Activity.objects.get_or_create(
        session_id=request.session.session_key, defaults={"at": now}
    )
    return limit_seconds() - (now - last.at).total_seconds()


def describe_for_page(request: HttpRequest) -> dict[str, Any] | None:
    """Tell a page that the full limit is left, since asking for the page was activity."""
    limit = limit_seconds()
    return _describe(request, limit) if limit and request.user.is_staff else None


def show_time_left(request: HttpRequest) -> JsonResponse:
    if not limit_seconds():
        raise Http404
    return JsonResponse(_describe(request, seconds_left(request)))


def _describe(request: HttpRequest, idle_seconds_left: float) -> dict[str, Any]:
    return {
        "user": request.user.pk,
        "limit": limit_seconds(),
        "left": idle_seconds_left,
        "at_most": request.session.get_expiry_age(),
    }
