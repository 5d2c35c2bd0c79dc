from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now

from inbox.crypto.fields import Sealed


class Breaker(models.Model):
    """One outside service's circuit breaker. `inbox.outbound.breaker` has the rules."""

    service = models.TextField(primary_key=True)
    recent_calls = models.JSONField(default=list, help_text="[failed, slow], oldest first.")
    suspects = ArrayField(models.TextField(), default=list, help_text="Last to fail is last.")
    last_problem = models.TextField(default="")
    opened_at = models.DateTimeField(null=True, help_text="Empty while closed.")
    next_trials_at = models.DateTimeField(null=True)
    trials_left = models.IntegerField(default=0)
    invited = ArrayField(models.TextField(), default=list, help_text="Targets with a trial booked.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.service

    @property
    def state(self) -> str:
        if self.opened_at is None:
            return "closed"
        return "half-open" if self.trials_left else "open"


class Pause(models.Model):
    """While this row exists, no message of the topic is claimed."""

    topic = models.TextField(primary_key=True)
    since = models.DateTimeField(db_default=Now())

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.topic


class Heartbeat(models.Model):
    chore = models.TextField(primary_key=True)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.chore


class Tally(models.Model):
    """How many rows went from one state to another. See `inbox.ledger.counts`."""

    topic = models.TextField()
    before = models.TextField(help_text="Empty for a new row.")
    after = models.TextField(help_text="Empty for a removed row.")
    period = models.DateTimeField()
    rows = models.BigIntegerField()
    folded = models.BooleanField(db_default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.rows} from {self.before} to {self.after}"


class Alarm(models.Model):
    """A condition whose onset has been alerted, and whose end has not."""

    key = models.TextField(primary_key=True)
    title = models.TextField()
    link = models.TextField()
    seen_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.title


class AuditEntry(models.Model):
    at = models.DateTimeField("when", db_default=Now(), db_index=True)
    actor = models.TextField("who")
    origin = models.TextField("from where")
    action = models.TextField()
    detail = models.TextField("what", help_text="Row numbers and counts; never an identity.")
    note = Sealed(null=True, help_text="The reason that the operator typed.")

    class Meta:
        default_permissions = ("view",)
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
