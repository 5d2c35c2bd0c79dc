"""A patient across all surveys. `survey.patients` has the rules."""

from functools import cached_property

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from inbox.crypto.fields import Sealed
from inbox.models.base import Bookkeeping

HAS_DETAILS = Q(name__isnull=False) | Q(phone__isnull=False) | Q(birth_date__isnull=False)


class GuestAccount(Bookkeeping):
    """One patient, across all their surveys. Its row lock is taken after any subject's lock."""

    patient_key = models.TextField(unique=True, help_text="Keyed hash of the patient number.")
    patient_number = Sealed(null=True)
    created_at = models.DateTimeField(db_default=Now())

    # Each detail has the time at which it arrived, so that an older message cannot replace it.
    name = Sealed(null=True)
    name_at = models.DateTimeField(null=True)
    phone = Sealed(null=True, help_text="In E.164 form.")
    phone_at = models.DateTimeField(null=True)
    phone_key = models.TextField(db_default="", help_text="Keyed hash of the mobile number.")
    birth_date = Sealed(null=True, help_text="As in 1970-01-31.")
    birth_date_at = models.DateTimeField(null=True)

    wrong_birth_dates = models.IntegerField(db_default=0, help_text="Since the last right one.")
    has_lagging_surveys = models.BooleanField(
        db_default=False, help_text="A survey was busy when she changed, and has yet to follow."
    )

    class Meta(Bookkeeping.Meta):
        indexes = [
            models.Index(
                name="account_unwiped", fields=["id"], condition=Q(patient_number__isnull=False)
            ),
            models.Index(name="details_unwiped", fields=["id"], condition=HAS_DETAILS),
            models.Index(
                name="account_lagging", fields=["id"], condition=Q(has_lagging_surveys=True)
            ),
        ]

    @cached_property
    def has_died(self) -> bool:
        return Death.objects.filter(patient_key=self.patient_key).exists()


class Alias(Bookkeeping):
    """A patient number that was merged into another."""

    key = models.TextField(primary_key=True, help_text="Keyed hash of the prior number.")
    patient_key = models.TextField(db_index=True, help_text="Of the number that survives.")
    number = Sealed(null=True, help_text="The prior number, if its patient has an account.")
    stranger_since = models.DateTimeField(
        null=True, help_text="When it was merged, if we had never heard of the patient."
    )


class Death(Bookkeeping):
    """A patient has died. The row needs no account, and outlasts the patient's erasure."""

    patient_key = models.TextField(primary_key=True)


class Erasure(Bookkeeping):
    """A patient number was erased. The row lets a restore to an earlier time erase it again."""

    patient_key = models.TextField(primary_key=True)
    at = models.DateTimeField(db_index=True)


class Decline(Bookkeeping):
    """A patient's decline of all notices or one survey, recorded by staff. It outlasts erasure."""

    key = models.TextField(primary_key=True, help_text="Keyed hash of who declined what.")


class NumberBlock(Bookkeeping):
    """Whoever holds one mobile number wants no notices for one patient. It outlasts erasure."""

    DECLINED_ALL = "all"
    WRONG_NUMBER = "wrong number"

    patient_key = models.TextField()
    phone_key = models.TextField()
    what = models.TextField(help_text="One of the two above, or the subject of a declined survey.")

    class Meta(Bookkeeping.Meta):
        constraints = [
            models.UniqueConstraint(name="one_block", fields=["patient_key", "phone_key", "what"])
        ]
