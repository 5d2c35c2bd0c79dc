"""What an operator can do to rows. Each acts only on rows that are as its page showed them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inbox import ledger, requeue
from inbox.access import audit
from inbox.give_up import give_up
from inbox.models import Pause
from inbox.models.message import WAITING, MessageQuerySet
from inbox.phrases import counted, phrase
from inbox.topics import Consequences

MOST_AT_ONCE = 10_000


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


class Preview(NamedTuple):
    affected: MessageQuerySet
    left_out: MessageQuerySet
    late: MessageQuerySet  # of the affected, those that would run after a later row


def _preview_requeue(rows: MessageQuerySet) -> Preview:
    plan = requeue.plan(rows)
    return Preview(plan.revived, plan.left_out, plan.revived.superseded())


def _superseded(rows: MessageQuerySet, given: dict[str, Any]) -> MessageQuerySet:
    return rows.none() if given["include_superseded"] else requeue.superseded(rows)


def _requeue(rows: MessageQuerySet, given: dict[str, Any]) -> Iterator[int]:
    return requeue.requeue(rows, given["include_superseded"], given["per_minute"], given["seen_at"])


def _retry(rows: MessageQuerySet, given: dict[str, Any]) -> Iterator[int]:
    untried = rows.filter(Q(claimed_at=None) | Q(claimed_at__lte=given["seen_at"]))
    return (pk for topic, pk in untried.values_list("topic", "id") if ledger.make_due(topic, pk))


def _waiting(rows: MessageQuerySet) -> MessageQuerySet:
    later = rows.filter(status__in=WAITING, due_at__gt=timezone.now())
    return later.exclude(topic__in=Pause.objects.values("topic"))


def _give_up(rows: MessageQuerySet, given: dict[str, Any]) -> Iterator[int]:
    return give_up(rows.exclude(requeued_at__gt=given["seen_at"]))


def _dismiss(rows: MessageQuerySet, given: dict[str, Any]) -> Iterator[int]:
    return (
        pk
        for subject, pk in rows.values_list("subject", "id")
        if ledger.dismiss(subject, pk, given["note"], given["seen_at"])
    )


@dataclass(frozen=True)
class Action:
    label: str
    deed: str  # for the audit log
    done: Callable[[int], str]
    consequence: Callable[[str], str]  # it is given the feed's word for a subject
    applies_to: str
    eligible: Callable[[MessageQuerySet], MessageQuerySet]
    form: type[Selection]
    perform: Callable[[MessageQuerySet, dict[str, Any]], Iterator[int]]
    remark: Callable[[Consequences], str] = lambda of_the_topic: ""
    preview: Callable[[MessageQuerySet], Preview] = lambda rows: Preview(
        rows, rows.none(), rows.none()
    )
    # Of the rows that it did not touch, those that it left out as superseded.
    left_out: Callable[[MessageQuerySet, dict[str, Any]], MessageQuerySet] = lambda rows, given: (
        rows.none()
    )
    # Said of the rows that it was done to, and that are open all the same.
    if_still_open: Callable[[int], str] | None = None


ACTIONS = {
    "requeue": Action(
        phrase("Requeue"),
        audit.REQUEUE,
        lambda rows: counted("Requeued {count} row.", "Requeued {count} rows.", rows),
        lambda noun: phrase(
            "They are tried again with fresh attempts, each {subject}'s in their order. "
            "A {subject}'s later DEAD rows come back with them.",
            subject=noun,
        ),
        phrase("DEAD rows"),
        MessageQuerySet.dead,
        RequeueForm,
        _requeue,
        lambda of_the_topic: of_the_topic.of_requeueing,
        preview=_preview_requeue,
        left_out=_superseded,
    ),
    "retry": Action(
        phrase("Retry now"),
        audit.RETRY_NOW,
        lambda rows: counted("Made due {count} row.", "Made due {count} rows.", rows),
        lambda noun: phrase("Their wait is cut short. Order and circuit breakers still hold."),
        phrase("rows that are waiting for a later time, in a topic that is not paused"),
        _waiting,
        Selection,
        _retry,
    ),
    "give-up": Action(
        phrase("Give up"),
        audit.GIVE_UP,
        lambda rows: counted("Gave up on {count} row.", "Gave up on {count} rows.", rows),
        lambda noun: phrase(
            "They become DEAD, and each {subject}'s later rows go on without them. "
            "You can requeue them afterwards.",
            subject=noun,
        ),
        phrase("open rows"),
        MessageQuerySet.open,
        NoteForm,
        _give_up,
        lambda of_the_topic: of_the_topic.of_giving_up,
        if_still_open=lambda rows: counted(
            "{count} of them is with a worker. It becomes DEAD when that attempt ends, unless it "
            "succeeds.",
            "{count} of them are with a worker. They become DEAD when that attempt ends, unless it "
            "succeeds.",
            rows,
        ),
    ),
    "dismiss": Action(
        phrase("Dismiss"),
        audit.DISMISS,
        lambda rows: counted("Dismissed {count} row.", "Dismissed {count} rows.", rows),
        lambda noun: phrase("They stay DEAD, are no longer counted, and can never be requeued."),
        phrase("DEAD rows"),
        MessageQuerySet.dead,
        NoteForm,
        _dismiss,
        lambda of_the_topic: of_the_topic.of_dismissing,
    ),
}
