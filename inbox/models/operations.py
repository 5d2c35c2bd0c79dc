from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now

from inbox.models.base import Bookkeeping
from inbox.models.phrases import phrases_field


class Breaker(Bookkeeping):
    """One outside service's circuit breaker. `inbox.outbound.breaker` has the rules."""

    service = models.TextField(primary_key=True)
    recent_calls = models.JSONField(default=list, help_text="[failed, slow], oldest first.")
    suspects = ArrayField(models.TextField(), default=list, help_text="Last to fail is last.")
    last_problem = models.TextField(default="")
    answered_at = models.DateTimeField(null=True, help_text="Up to a minute behind.")
    failed_at = models.DateTimeField(null=True, help_text="Empty once a later call is answered.")
    opened_at = models.DateTimeField(null=True, help_text="Empty while closed.")
    next_trials_at = models.DateTimeField(null=True)
    trials_left = models.IntegerField(default=0)
    invited = ArrayField(models.TextField(), default=list, help_text="Targets with a trial booked.")
    phrases = phrases_field()

    @property
    def state(self) -> str:
        if self.opened_at is None:
            return "closed"
        return "half-open" if self.trials_left else "open"

    @property
    def has_recent_trouble(self) -> bool:
        return any(failed or slow for failed, slow in self.recent_calls)


class Pause(Bookkeeping):
    """While this row exists, no message of the topic is claimed."""

    topic = models.TextField(primary_key=True)
    since = models.DateTimeField(db_default=Now())


class Pace(Bookkeeping):
    """When a topic's paced rows may run. `inbox.ledger.pacing` has the rules."""

    topic = models.TextField(primary_key=True)
    free_at = models.DateTimeField(help_text="When the next one may.")
    booked_until = models.DateTimeField(help_text="The turn of the last one that was put off.")


class Heartbeat(Bookkeeping):
    chore = models.TextField(primary_key=True)
    at = models.DateTimeField(null=True, help_text="When it last went well.")
    expected_since = models.DateTimeField(db_default=Now())
    problem = models.TextField(db_default="", help_text="What went wrong in its latest round.")
    phrases = phrases_field()


class Tally(Bookkeeping):
    """How many rows went from one state to another. See `inbox.ledger.counts`."""

    topic = models.TextField()
    before = models.TextField(help_text="Empty for a new row.")
    after = models.TextField(help_text="Empty for a removed row.")
    period = models.DateTimeField()
    rows = models.BigIntegerField()
    folded = models.BooleanField(db_default=False)


class Alarm(Bookkeeping):
    """A condition whose onset has been alerted, and whose end has not."""

    key = models.TextField(primary_key=True)
    title = models.TextField()
    link = models.TextField()
    seen_at = models.DateTimeField()
