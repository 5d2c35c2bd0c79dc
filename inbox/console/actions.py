"""What an operator can do to rows. An action changes only rows that are as its page showed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inbox import ledger
from inbox.access import audit
from inbox.give_up import give_up
from inbox.models import Pause
from inbox.models.message import WAITING, MessageQuerySet
from inbox.phrases import counted, phrase
from inbox.requeue import requeue
from inbox.topics import Consequences

MOST_AT_ONCE = 10_000

Given = dict[str, Any]  # the cleaned data of an action's form


class Selection(forms.Form):
    ids = SimpleArrayField(forms.IntegerField(), max_length=MOST_AT_ONCE, widget=forms.HiddenInput)
    seen_at = forms.DateTimeField(widget=forms.HiddenInput)


class RequeueForm(Selection):
    per_minute = forms.IntegerField(
        label=_("Pace"),
        min_value=1,
        required=False,
        help_text=_("Messages per minute. Leave it empty to start all at once."),
    )
    include_superseded = forms.BooleanField(
        label=_("Requeue the superseded ones too"), required=False
    )


class NoteForm(Selection):
    note = forms.CharField(label=_("Why"), max_length=500, widget=forms.Textarea({"rows": 2}))


class Action(ABC):
    label: str
    audit_action: str
    applies_to: str
    form: type[Selection] = Selection

    @abstractmethod
    def select(self, rows: MessageQuerySet) -> MessageQuerySet:
        """Narrow the rows to those that the action applies to."""

    @abstractmethod
    def perform(self, rows: MessageQuerySet, given: Given) -> Iterator[int]:
        """Act on the rows, and yield the id of each row that was changed."""

    @abstractmethod
    def explain(self, subject_noun: str) -> str: ...

    @abstractmethod
    def report(self, count: int) -> str: ...

    def pick_consequence(self, consequences: Consequences) -> str:
        return ""


class Requeue(Action):
    label = phrase("Requeue")
    audit_action = audit.REQUEUE
    applies_to = phrase("DEAD rows")
    form = RequeueForm

    def select(self, rows: MessageQuerySet) -> MessageQuerySet:
        return rows.dead()

    def perform(self, rows: MessageQuerySet, given: Given) -> Iterator[int]:
        return requeue(rows, given["include_superseded"], given["per_minute"], given["seen_at"])

    def explain(self, subject_noun: str) -> str:
        return phrase(
            "They are tried again with fresh attempts, each {subject}'s in their order. "
            "A {subject}'s later DEAD rows come back with them.",
            subject=subject_noun,
        )

    def report(self, count: int) -> str:
        return counted("Requeued {count} row.", "Requeued {count} rows.", count)

    def pick_consequence(self, consequences: Consequences) -> str:
        return consequences.of_requeueing


class Retry(Action):
    label = phrase("Retry now")
    audit_action = audit.RETRY_NOW
    applies_to = phrase("rows that are waiting for a later time, in a topic that is not paused")

    def select(self, rows: MessageQuerySet) -> MessageQuerySet:
        later = rows.filter(status__in=WAITING, due_at__gt=timezone.now())
        return later.exclude(topic__in=Pause.objects.values("topic"))

    def perform(self, rows: MessageQuerySet, given: Given) -> Iterator[int]:
        untried = rows.filter(Q(claimed_at=None) | Q(claimed_at__lte=given["seen_at"]))
        for topic, pk in untried.values_list("topic", "id"):
            if ledger.make_due(topic, pk):
                yield pk

    def explain(self, subject_noun: str) -> str:
        return phrase("Their wait is cut short. Order and circuit breakers still hold.")

    def report(self, count: int) -> str:
        return counted("Made due {count} row.", "Made due {count} rows.", count)


class GiveUp(Action):
    label = phrase("Give up")
    audit_action = audit.GIVE_UP
    applies_to = phrase("open rows")
    form = NoteForm

    def select(self, rows: MessageQuerySet) -> MessageQuerySet:
        return rows.open()

    def perform(self, rows: MessageQuerySet, given: Given) -> Iterator[int]:
        return give_up(rows.exclude(requeued_at__gt=given["seen_at"]))

    def explain(self, subject_noun: str) -> str:
        return phrase(
            "They become DEAD, and each {subject}'s later rows go on without them. "
            "You can requeue them afterwards.",
            subject=subject_noun,
        )

    def report(self, count: int) -> str:
        return counted("Gave up on {count} row.", "Gave up on {count} rows.", count)

    def pick_consequence(self, consequences: Consequences) -> str:
        return consequences.of_giving_up


class Dismiss(Action):
    label = phrase("Dismiss")
    audit_action = audit.DISMISS
    applies_to = phrase("DEAD rows")
    form = NoteForm

    def select(self, rows: MessageQuerySet) -> MessageQuerySet:
        return rows.dead()

    def perform(self, rows: MessageQuerySet, given: Given) -> Iterator[int]:
        for subject, pk in rows.values_list("subject", "id"):
            if ledger.dismiss(subject, pk, given["note"], given["seen_at"]):
                yield pk

    def explain(self, subject_noun: str) -> str:
        return phrase("They stay DEAD, are no longer counted, and can never be requeued.")

    def report(self, count: int) -> str:
        return counted("Dismissed {count} row.", "Dismissed {count} rows.", count)

    def pick_consequence(self, consequences: Consequences) -> str:
        return consequences.of_dismissing


ACTIONS = {"requeue": Requeue(), "retry": Retry(), "give-up": GiveUp(), "dismiss": Dismiss()}
