"""Requeue, retry now and dismiss: a page that says what will happen, then the deed.

The page carries the ids and the time at which it was shown. Only those rows are acted on, and only
as they were then, so a double click or two operators at once do it once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from inbox import ledger, requeue
from inbox.access import audit, permissions
from inbox.console import wording
from inbox.console.feed import Feed
from inbox.console.pages import page
from inbox.models import Message
from inbox.models.message import WAITING, MessageQuerySet

MOST_AT_ONCE = 10_000
ROWS_LISTED = 50


class Selection(forms.Form):
    ids = SimpleArrayField(forms.IntegerField(), max_length=MOST_AT_ONCE, widget=forms.HiddenInput)
    seen_at = forms.DateTimeField(widget=forms.HiddenInput)


class RequeueForm(Selection):
    per_minute = forms.IntegerField(
        label="Pace",
        min_value=1,
        required=False,
        help_text="Messages per minute. Leave it empty to start all at once.",
    )
    include_superseded = forms.BooleanField(label="Requeue the superseded ones too", required=False)


class DismissForm(Selection):
    note = forms.CharField(label="Why", max_length=500, widget=forms.Textarea({"rows": 2}))


def _requeue(rows: MessageQuerySet, given: dict[str, Any]) -> Iterator[int]:
    return requeue.requeue(rows, given["include_superseded"], given["per_minute"], given["seen_at"])


def _retry(rows: MessageQuerySet, given: dict[str, Any]) -> Iterator[int]:
    untried = rows.filter(Q(claimed_at=None) | Q(claimed_at__lte=given["seen_at"]))
    return (pk for topic, pk in untried.values_list("topic", "id") if ledger.make_due(topic, pk))


def _dismiss(rows: MessageQuerySet, given: dict[str, Any]) -> Iterator[int]:
    return (
        pk
        for subject, pk in rows.values_list("subject", "id")
        if ledger.dismiss(subject, pk, given["note"], given["seen_at"])
    )


@dataclass(frozen=True)
class Action:
    label: str
    done: str
    consequence: str
    applies_to: str
    eligible: Callable[[MessageQuerySet], MessageQuerySet]
    form: type[Selection]
    perform: Callable[[MessageQuerySet, dict[str, Any]], Iterator[int]]


ACTIONS = {
    "requeue": Action(
        "Requeue",
        "Requeued",
        "They are tried again with fresh attempts, each {feed.subject_noun}'s in their order. "
        "A {feed.subject_noun}'s later DEAD rows come back with them. {feed.requeue_remark}",
        "DEAD rows",
        MessageQuerySet.dead,
        RequeueForm,
        _requeue,
    ),
    "retry": Action(
        "Retry now",
        "Made due",
        "Their wait is cut short. Order and circuit breakers still hold.",
        "rows that are waiting for a later time",
        lambda rows: rows.filter(status__in=WAITING, due_at__gt=timezone.now()),
        Selection,
        _retry,
    ),
    "dismiss": Action(
        "Dismiss",
        "Dismissed",
        "They stay DEAD, are no longer counted, and can never be requeued. Nobody is told.",
        "DEAD rows",
        MessageQuerySet.dead,
        DismissForm,
        _dismiss,
    ),
}


def act(feed: Feed, request: HttpRequest, name: str) -> HttpResponse:
    permissions.require(request, permissions.MEND)
    if name not in ACTIONS:
        raise Http404
    if request.method != "POST":
        return confirm(feed, request, name, _named_in_address(request))

    action = ACTIONS[name]
    form = action.form(request.POST)
    is_valid = form.is_valid()
    chosen = Message.objects.filter(id__in=form.cleaned_data.get("ids", []))
    if not is_valid:
        return confirm(feed, request, name, chosen, form)
    steps = action.perform(action.eligible(chosen).order_by("id"), form.cleaned_data)
    note = form.cleaned_data.get("note", "")
    if ids := audit.record_each(audit.web_user(request), action.label.lower(), steps, note):
        messages.success(request, f"{action.done} {len(ids)} row(s).")
    else:
        messages.info(request, "Nothing was changed: it was done already, or nothing applied.")
    subjects = list(chosen.values_list("subject", flat=True).distinct()[:2])
    return redirect("admin:timeline", *subjects) if len(subjects) == 1 else redirect("admin:index")


def confirm(
    feed: Feed,
    request: HttpRequest,
    name: str,
    chosen: MessageQuerySet,
    form: Selection | None = None,
) -> HttpResponse:
    action = ACTIONS[name]
    seen_at = timezone.now().isoformat()
    ids = list(action.eligible(chosen).order_by("id").values_list("id", flat=True)[:MOST_AT_ONCE])
    affected = Message.objects.filter(id__in=ids).order_by("id")
    left_out = affected.none()
    if name == "requeue":
        plan = requeue.plan(affected)
        affected, left_out = plan.revived, plan.left_out
    return page(
        request,
        "console/confirm.html",
        action.label,
        name=name,
        action=action,
        consequence=action.consequence.format(feed=feed),
        form=form or action.form(initial={"ids": ids, "seen_at": seen_at}),
        affected=_listing(affected),
        left_out=_listing(left_out),
        is_capped=len(ids) == MOST_AT_ONCE,
    )


def _named_in_address(request: HttpRequest) -> MessageQuerySet:
    query = request.GET
    if query.get("id", "").isdecimal():
        return Message.objects.filter(id=query["id"][:30])
    if "cause" in query:
        return Message.objects.filter(box=query.get("box", ""), cause=query["cause"])
    return Message.objects.filter(remedy__in=query.getlist("remedy"))


def _listing(rows: MessageQuerySet) -> dict[str, Any]:
    count = rows.count()
    listed = [
        (row, wording.describe(row), wording.identifiers(row).subject)
        for row in rows.defer("payload")[:ROWS_LISTED]
    ]
    return {"count": count, "rows": listed, "unlisted": count - len(listed)}
