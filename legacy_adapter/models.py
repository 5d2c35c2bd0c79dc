from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from inbox.crypto.fields import Sealed, SealedBytes
from inbox.phrases import phrase, worded

NO_ROUTE = "none"  # the `route` of a request whose path had no route


class Gap(models.TextChoices):
    """Why a kept request is not as it was sent."""

    EMPTY = "empty", _("No body was read.")
    CUT = "cut", _("Only its beginning is kept.")
    WITHHELD = "withheld", _("Its body is not kept, because a key could not be taken out of it.")
    ERASED = "erased", _("An erasure took a patient out of it.")
    WIPED = "wiped", _("Its content was wiped, by an erasure or by retention.")


class State(models.TextChoices):
    WAITING = "WAITING", pgettext_lazy("refused request", "Waiting")
    TAKEN_IN = "TAKEN_IN", pgettext_lazy("refused request", "Taken in")
    DISMISSED = "DISMISSED", pgettext_lazy("refused request", "Dismissed")
    SUPERSEDED = "SUPERSEDED", pgettext_lazy("refused request", "Superseded")


class RefusedRequestQuerySet(models.QuerySet["RefusedRequest"]):
    def waiting(self) -> Self:
        return self.filter(state=State.WAITING)

    def without_content(self) -> Self:
        return self.defer("head", "body", "parts", "patient_keys")

    def settle(self, state: State, message_ids: list[int] | None = None) -> int:
        settled = {"state": state, "settled_at": Now(), "message_ids": message_ids}
        return self.waiting().update(**settled, digest=None, patient_keys=None)

    def wipe(self, parts: list[tuple[str, str]] | None = None) -> int:
        """Wipe all that the sender wrote. An erasure keeps the other patients' `parts`."""
        size = sum(len(text.encode(errors="replace")) for _number, text in parts or [])
        wiped = dict.fromkeys(["digest", "patient_keys", "detail", "phrases", "head", "body"])
        gap = Gap.ERASED if parts else Gap.WIPED
        return self.update(**wiped, parts=parts, gap=gap, kept_bytes=size)


class RefusedRequest(models.Model):
    """A request that got an error, kept because the hospital may never send it again."""

    first_at = models.DateTimeField(db_default=Now())
    last_at = models.DateTimeField(db_default=Now())
    times = models.BigIntegerField(pgettext_lazy("how often", "times"), default=1)
    digest = models.TextField(null=True, unique=True, help_text="By which a repeat is known.")  # noqa: DJ001
    route = models.TextField(
        _("route"), help_text="As the profile names it; never the sender's own words."
    )
    address = models.TextField("from")
    is_proven = models.BooleanField(help_text="It had a valid key, or an admitted address.")
    code = models.TextField(_("cause"))
    size = models.IntegerField(help_text="Bytes of the body that were read.")
    kept_bytes = models.IntegerField()
    gap = models.TextField(choices=Gap, blank=True)
    state = models.TextField(_("state"), choices=State, default=State.WAITING)
    settled_at = models.DateTimeField(null=True)
    message_ids = ArrayField(
        models.BigIntegerField(), null=True, help_text="Of the messages that it was taken in as."
    )
    patient_keys = ArrayField(
        models.TextField(),
        null=True,
        help_text="Keyed hashes of the patients whose SEND waits in it.",
    )

    detail = Sealed(null=True, help_text="What the sender was told.")
    phrases = Sealed(null=True, help_text="The code and values of `detail`.")
    head = Sealed(null=True, help_text="Method, path, query and headers.")
    body = SealedBytes(null=True)
    parts = Sealed(null=True, help_text="After an erasure: each other patient's number and part.")

    objects = RefusedRequestQuerySet.as_manager()

    class Meta:
        verbose_name = _("refused request")
        verbose_name_plural = _("refused requests")
        default_permissions = ()
        constraints = [
            models.CheckConstraint(
                name="refused_request_waits_until_settled",
                condition=Q(state=State.WAITING, settled_at=None)
                | (~Q(state=State.WAITING) & Q(settled_at__isnull=False)),
            )
        ]

    def __str__(self) -> str:
        return worded(self.name)

    @property
    def name(self) -> str:
        return phrase("Refused request {id}", id=self.pk)

    @property
    def route_name(self) -> str:
        return name_of_route(self.route)


def name_of_route(route: str) -> str:
    return gettext("An unknown path") if route == NO_ROUTE else route


class DroppedRequests(models.Model):
    """How many waiting requests were removed to make space for later requests."""

    is_proven = models.BooleanField(primary_key=True)
    count = models.BigIntegerField(default=0)
    first_at = models.DateTimeField(db_default=Now())
    last_at = models.DateTimeField(db_default=Now())

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.count} dropped"
