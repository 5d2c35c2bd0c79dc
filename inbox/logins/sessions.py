"""What a login's session knows of the second factor, and how long it may last."""

import hmac
import secrets
from datetime import timedelta
from typing import Any

from axes.helpers import get_client_session_hash
from axes.models import AccessLog
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone

from inbox.keys import keyring
from inbox.logins import idleness
from inbox.logins.models import SecondFactor

PASSED = "second_factor"  # the id of the second factor whose code this login has given
ENROLMENT = "enrolment"
SECRET_BYTES = 20


def begin(request: HttpRequest, **_: Any) -> None:
    """Start a login afresh. Django keeps the session's key and data when a user logs in again."""
    request.session.pop(PASSED, None)
    request.session.pop(ENROLMENT, None)
    # As a moment, since Django counts an age afresh whenever the session is written.
    request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    _change_key(request)


def note_factor(request: HttpRequest, factor: SecondFactor | None) -> None:
    """Note that this login has given a code of `factor`, or with None has turned it off."""
    request.session[PASSED] = factor.pk if factor else None
    request.session.pop(ENROLMENT, None)
    _change_key(request)


def offered_secret(request: HttpRequest) -> bytes:
    """The secret that this login is offered until it enrols. The session holds only a seed."""
    seed = request.session.setdefault(ENROLMENT, secrets.token_hex())
    digest = hmac.digest(keyring.hash_key(), f"second factor\0{seed}".encode(), "sha256")
    return digest[:SECRET_BYTES]


def end_all(user: User) -> int:
    unexpired = Session.objects.filter(expire_date__gt=timezone.now())
    keys = [each.pk for each in unexpired if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=keys).delete()
    return len(keys)


def _change_key(request: HttpRequest) -> None:
    # django-axes finds the login by its key, to note the logout.
    logged = AccessLog.objects.filter(session_hash=get_client_session_hash(request))
    request.session.cycle_key()
    logged.update(session_hash=get_client_session_hash(request))
    idleness.note_activity(request)
