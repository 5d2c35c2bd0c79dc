"""What stands between the right password and each screen of the console."""

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from inbox.logins import idleness, sessions
from inbox.logins.models import SecondFactor

# A cookie of its own, so that each tab's login page can say why, after the session has gone.
IDLE_COOKIE = "login_was_idle"
ASKED_BY_SCRIPTS = ("index", "login_time")


def find_detour(request: HttpRequest) -> HttpResponse | None:
    """Redirect a member of staff who must first log in again, give a code or set up an app."""
    screen = request.resolver_match.url_name if request.resolver_match else None
    if screen == "logout":
        return None
    if idleness.limit_seconds():
        if idleness.seconds_left(request) <= 0:
            return _end_as_idle(request)
        if not (screen in ASKED_BY_SCRIPTS and "refresh" in request.GET):
            idleness.note_activity(request)

    factors = SecondFactor.objects.filter(user=request.user.pk)
    factor_id = factors.values_list("id", flat=True).first()
    passed_id = request.session.get(sessions.PASSED)
    if passed_id and passed_id != factor_id:  # this login may be on a phone that was lost
        auth.logout(request)
        return _redirect_by_way_of("login", request)
    if factor_id and not passed_id:
        owed = "second_factor_code"
    elif not factor_id and settings.ENV.REQUIRE_SECOND_FACTOR:
        owed = "second_factor_set_up"
    else:
        return None
    return None if screen in (owed, "login_time") else _redirect_by_way_of(owed, request)


def _end_as_idle(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    response = _redirect_by_way_of("login", request)
    response.set_cookie(
        IDLE_COOKIE,
        "1",
        path=reverse("admin:login"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _redirect_by_way_of(screen: str, request: HttpRequest) -> HttpResponse:
    return redirect_to_login(request.get_full_path(), reverse(f"admin:{screen}"))
