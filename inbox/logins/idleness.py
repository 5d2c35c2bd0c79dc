"""How long a login has left under LOGIN_IDLE_MINUTES."""

from django.conf import settings
from django.http import HttpRequest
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
