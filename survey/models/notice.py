import uuid
from typing import cast

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from inbox.crypto.fields import Sealed
from inbox.models.base import Bookkeeping
from inbox.models.phrases import phrases_field
from survey.models.registration import Assignment


class Notice(Bookkeeping):
    """One message to a patient, and the link in it."""

    class State(models.TextChoices):
        QUEUED = "QUEUED", "Queued"
        ACCEPTED = "ACCEPTED", "Accepted by the provider"
        DELIVERED = "DELIVERED", "Delivered"
        FAILED = "FAILED", "Failed"
        DROPPED = "DROPPED", "Dropped"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="notices")
    state = models.TextField(choices=State, default=State.QUEUED)
    note = models.TextField(default="", help_text="How it was delivered, or why it was not.")
    phrases = phrases_field()
    phone = Sealed(null=True, help_text="The number that it is for, until wiped.")
    phone_key = models.TextField(db_default="", help_text="Its keyed hash, for the daily limit.")
    was_reported_failed = models.BooleanField(
        db_default=False, help_text="The hospital heard so, and then an operator had it sent."
    )
    failed_in_doubt = models.BooleanField(
        db_default=False, help_text="It failed, but an earlier try may have arrived."
    )
    queued_at = models.DateTimeField(db_default=Now())
    ended_at = models.DateTimeField(null=True)

    # A reminder has no token. It carries the link of the notice that it reminds of.
    reminds_of = models.UUIDField(null=True)
    remind_at = models.DateTimeField(null=True, help_text="When the next reminder is due.")

    token = Sealed(null=True)
    token_key = models.TextField(null=True, unique=True, help_text="Keyed hash of the token.")  # noqa: DJ001
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    tried_at = models.DateTimeField(null=True, help_text="Committed before a send can have effect.")
    refusals = models.IntegerField(default=0, help_text="Sends that certainly had no effect.")
    accepted_at = models.DateTimeField(null=True)
    receipt = models.TextField(default="", help_text="The provider's id.")
    follow_at = models.DateTimeField(null=True, help_text="When to ask whether it arrived.")

    class Meta(Bookkeeping.Meta):
        indexes = [
            models.Index(
                name="notice_followed", fields=["follow_at"], condition=Q(follow_at__isnull=False)
            ),
            models.Index(
                name="notice_reminded", fields=["remind_at"], condition=Q(remind_at__isnull=False)
            ),
            models.Index(name="notice_queued", fields=["queued_at"], condition=Q(state="QUEUED")),
            models.Index(name="notice_by_phone", fields=["phone_key"], condition=~Q(phone_key="")),
            models.Index(name="notice_unwiped", fields=["id"], condition=Q(phone__isnull=False)),
        ]

    @property
    def first_id(self) -> uuid.UUID:
        """The id of the notice that the hospital asked for: this one, unless it is a reminder."""
        return self.reminds_of or self.id

    @property
    def destination(self) -> str | None:
        """The mobile number that the notice went to. The survey's stands in if it kept none."""
        return cast(str | None, self.phone or self.assignment.recipient.phone)


class Schedule(Bookkeeping):
    """A survey's time, and the one notice that it still wants sent."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, primary_key=True)
    timing = models.TextField(db_default="given", help_text="Given, never or unreadable.")
    opens_at = models.DateTimeField(
        null=True, help_text="The survey's time, even if no notice is wanted. May be empty if past."
    )
    unread_time = Sealed(
        null=True, help_text="What the hospital wrote, while the notice waits for an operator."
    )
    set_aside_time = Sealed(
        null=True, help_text="The same text, while something else keeps the notice from going."
    )
    settled_key = models.TextField(
        db_default="", help_text="Keyed hash of the text for which an operator set the time."
    )
    due_at = models.DateTimeField(null=True, help_text="Empty when no notice is wanted.")
    notice = models.OneToOneField(
        Notice, models.SET_NULL, null=True, help_text="Set once it has gone into the outbox."
    )
    wants_notice = models.BooleanField(
        db_default=False, help_text="The hospital asked for one, so a new number gets one too."
    )
    edition = models.BigIntegerField(
        db_default=0, help_text="A resend raises it, and so gives the next notice another id."
    )
    was_declined = models.BooleanField(db_default=False, help_text="That is why none is due.")
    was_wrong_number = models.BooleanField(db_default=False, help_text="That is why none is due.")

    class Meta(Bookkeeping.Meta):
        indexes = [
            models.Index(
                name="schedule_waiting",
                fields=["due_at"],
                condition=Q(due_at__isnull=False, notice=None),
            ),
            models.Index(
                name="schedule_untimed",
                fields=["assignment"],
                condition=Q(unread_time__isnull=False),
            ),
        ]

    @property
    def awaits_time(self) -> bool:
        return self.unread_time is not None

    @property
    def is_still_to_come(self) -> bool:
        return self.awaits_time or bool(self.opens_at and self.opens_at > timezone.now())
