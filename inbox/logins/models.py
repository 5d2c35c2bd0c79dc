from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.sessions.models import Session
from django.db import models
from django_otp.models import Device, ThrottlingMixin

from inbox.crypto.fields import SealedBytes
from inbox.models.base import Bookkeeping

WRONG_CODES_BEFORE_A_WAIT = 5


class SecondFactor(ThrottlingMixin, Device):
    """A user's authenticator app. django-otp's own devices keep their secrets in the clear."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    secret = SealedBytes()
    last_step = models.BigIntegerField(help_text="The time step of the last code that was used.")
    recovery_keys = ArrayField(models.TextField(), help_text="Keyed hashes of the unused codes.")
    name = confirmed = None  # type: ignore[assignment]

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.user)

    def get_throttle_factor(self) -> int:
        """The first wait is 32 seconds, and each further wrong code doubles it."""
        return 0 if self.throttling_failure_count < WRONG_CODES_BEFORE_A_WAIT else 2


class Activity(Bookkeeping):
    """When a login was last used. In the session's data, two requests would overwrite it."""

    # No constraint: a session may end at any moment, even while its activity is noted.
    session = models.OneToOneField(
        Session, models.CASCADE, primary_key=True, db_constraint=False, related_name="+"
    )
    at = models.DateTimeField()
