from collections import defaultdict
from datetime import datetime
from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce, Now
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from inbox.crypto.fields import Sealed, SealedBytes
from inbox.models.phrases import phrases_field
from inbox.phrases import phrase, restored


class Box(models.TextChoices):
    INBOX = "inbox"
    OUTBOX = "outbox"


class Status(models.TextChoices):
    RECEIVED = "RECEIVED"
    PROCESSING = "PROCESSING"
    FAILED = "FAILED"
    COMPLETED = "COMPLETED"
    DEAD = "DEAD"


BOX_NAMES: dict[str, str] = {Box.INBOX: phrase("inbox"), Box.OUTBOX: phrase("outbox")}
WAITING = [Status.RECEIVED, Status.FAILED]
NOT_WAITING = [status for status in Status if status not in WAITING]
OPEN = [*WAITING, Status.PROCESSING]
OPEN_SINCE = Coalesce("requeued_at", "received_at")


class MessageQuerySet(models.QuerySet["Message"]):
    def open(self) -> Self:
        return self.filter(status__in=OPEN)

    def current(self) -> Self:
        """The rows whose turn it is: at most one for each topic and subject."""
        return self.filter(due_at__isnull=False)

    def due(self) -> Self:
        return self.filter(status__in=WAITING, due_at__lte=Now())

    def parked(self) -> Self:
        return self.exclude(parked_for="")

    def dead(self) -> Self:
        """The DEAD rows that are still an operator's concern."""
        return self.filter(status=Status.DEAD, dismissed_at=None)

    def settled(self) -> Self:
        return self.filter(Q(status=Status.COMPLETED) | Q(dismissed_at__isnull=False))

    def superseded(self) -> Self:
        """The rows whose subject has a later message that completed or was dismissed."""
        later = Message.objects.settled().filter(
            ~Q(subject=""),  # lets the query use the index by subject
            topic=OuterRef("topic"),
            subject=OuterRef("subject"),
            id__gt=OuterRef("id"),
            corrected_by=None,  # a corrected row's correction can still follow
        )
        return self.filter(Q(overtaken=True) | Exists(later))

    def ids_by_subject(self) -> dict[tuple[str, str], list[int]]:
        """Group the ids by topic and subject, oldest first."""
        ids = defaultdict(list)
        for topic, subject, pk in self.order_by("id").values_list("topic", "subject", "id"):
            ids[topic, subject].append(pk)
        return ids


class Message(models.Model):
    """A row of the ledger. Only `inbox.ledger` changes its state."""

    box = models.TextField(choices=Box)
    topic = models.TextField()
    subject = models.TextField(db_collation="C", help_text="Keyed hash of the unit of ordering.")
    payload = SealedBytes(null=True, help_text="Empty once retention has wiped it.")
    reading = Sealed(null=True, help_text="What intake read from the payload. Wiped with it.")
    reference = Sealed(help_text="What `on_dead` and the screens need. No personal data.")
    owner_key = models.TextField(db_default="", help_text="Keyed hash of whose data this is.")
    sender_key = models.TextField(db_default="", help_text="Keyed hash of the sender's own id.")
    trace_context = models.TextField(db_default="")
    received_at = models.DateTimeField(_("received at"), db_default=Now())

    status = models.TextField(choices=Status, db_default=Status.RECEIVED)
    due_at = models.DateTimeField(null=True, help_text="Set on a subject's current row only.")
    claim_token = models.UUIDField(null=True)
    claimed_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    attempts = models.IntegerField(_("failed attempts"), db_default=0)
    lost_leases = models.IntegerField(db_default=0)
    outage_since = models.DateTimeField(null=True)
    parked_for = models.TextField(db_default="", help_text="The service whose breaker is open.")
    parked_target = models.TextField(db_default="", help_text="What it would have asked about.")
    cause = models.TextField(db_default="")
    remedy = models.TextField(db_default="")
    reason = Sealed(null=True, help_text="The failure, as the sender hears it.")

    overtaken = models.BooleanField(
        db_default=False, help_text="A later message was handled in its request, leaving no row."
    )
    requeued_at = models.DateTimeField(null=True)
    pace = models.DurationField(null=True, help_text="Between the rows of a paced requeue.")
    giving_up = models.BooleanField(
        db_default=False, help_text="An operator wants it DEAD, unless a worker is completing it."
    )
    dismissed_at = models.DateTimeField(null=True)
    dismissal_note = Sealed(null=True)

    # Plain ids: retention and erasure remove either row without regard to the other.
    corrected_by = models.BigIntegerField(null=True, help_text="The row that took its place.")
    corrects = models.BigIntegerField(null=True, help_text="The row whose place it took.")
    entered_by = models.TextField(db_default="", help_text="The operator who made the correction.")

    phrases = phrases_field()

    objects = MessageQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        permissions = [
            ("view_ledger", gettext_noop("Can see the dashboard, messages and timelines")),
            ("mend_ledger", gettext_noop("Can requeue, retry, dismiss, pause and resume")),
            ("export_ledger", gettext_noop("Can export lists of messages")),
            ("reveal_personal_data", gettext_noop("Can reveal personal data")),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_current_row_per_subject",
                fields=["topic", "subject"],
                condition=Q(due_at__isnull=False),
            ),
            models.CheckConstraint(
                name="claimed_exactly_while_processing",
                condition=Q(
                    status=Status.PROCESSING, claim_token__isnull=False, due_at__isnull=False
                )
                | (Q(claim_token=None) & ~Q(status=Status.PROCESSING)),
            ),
            models.CheckConstraint(
                name="open_or_finished",
                condition=Q(status__in=OPEN, finished_at=None, payload__isnull=False)
                | Q(
                    status__in=[Status.COMPLETED, Status.DEAD],
                    finished_at__isnull=False,
                    due_at=None,
                ),
            ),
        ]
        indexes = [
            models.Index(
                name="message_claimable",
                fields=["topic", "due_at"],
                condition=~Q(status__in=NOT_WAITING) & Q(due_at__isnull=False),
            ),
            models.Index(
                name="message_held",
                fields=["topic", "subject", "id"],
                condition=~Q(status__in=NOT_WAITING) & Q(due_at=None),
            ),
            models.Index(
                name="message_parked",
                fields=["parked_for", "parked_target", "id"],
                condition=~Q(parked_for=""),
            ),
            # For the screens. Only a query that names a value meets the condition, which keeps
            # these out of the ledger's prepared plans: on an empty table, any index looks best.
            *(
                models.Index(
                    name=f"message_by_{fields[0]}", fields=fields, condition=~Q(**{fields[0]: ""})
                )
                for fields in (
                    ["status", "box", "id"],
                    ["box", "id"],
                    ["subject"],
                    ["owner_key"],
                    ["sender_key"],
                )
            ),
            models.Index(
                "topic", OPEN_SINCE, name="message_open_since", condition=Q(finished_at=None)
            ),
            models.Index(
                name="message_finished",
                fields=["finished_at"],
                condition=Q(finished_at__isnull=False),
            ),
            models.Index(
                name="message_unwiped",
                fields=["finished_at"],
                condition=Q(finished_at__isnull=False, payload__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"

    @property
    def open_since(self) -> datetime:
        return self.requeued_at or self.received_at


class InboxMessage(Message):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = _("inbox message")
        verbose_name_plural = _("inbox messages")


class OutboxEntry(Message):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = _("outbox entry")
        verbose_name_plural = _("outbox entries")


class Attempt(models.Model):
    """What happened when a worker took a message. An outage leaves one row, however long."""

    class Outcome(models.TextChoices):
        COMPLETED = "COMPLETED"
        FAILED = "FAILED"
        OUTAGE = "OUTAGE"
        LEASE_LOST = "LEASE_LOST"
        GIVEN_UP = "GIVEN_UP"

    message = models.ForeignKey(Message, models.CASCADE, related_name="history")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField()
    outcome = models.TextField(choices=Outcome)
    cause = models.TextField()
    detail = models.TextField()
    quoted = Sealed(null=True, help_text="An error's own words, which may hold personal data.")
    calls = models.JSONField(help_text="Each try at an outside service.")
    phrases = phrases_field()

    class Meta:
        default_permissions = ()
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.outcome} attempt at #{self.message_id}"

    def calls_with_phrases(self) -> list[dict[str, Any]]:
        """`calls`, with each result as the phrase that it was."""
        return [
            call | {"result": restored(call["result"], call.get("recipe"))} for call in self.calls
        ]
