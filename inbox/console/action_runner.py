"""Carrying out a confirmed action once, however often its form is sent, and saying what it did."""

from datetime import datetime, timedelta
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.background import global_lock
from inbox.console import confirmation, wording
from inbox.console.actions import ACTIONS, Action
from inbox.console.feed import Feed
from inbox.keys import keyring
from inbox.models import AuditEntry, Message
from inbox.models.message import MessageQuerySet
from inbox.phrases import code_of, counted, phrase_in, worded

WAIT_FOR_THE_FIRST_CLICK_SECONDS = 20


def act(feed: Feed, request: HttpRequest, name: str) -> HttpResponse:
    permissions.require(request, permissions.MEND)
    if name not in ACTIONS:
        raise Http404
    if request.method != "POST":
        return confirmation.show(feed, request, name, confirmation.named_in_address(request.GET))

    form = ACTIONS[name].form(request.POST)
    is_valid = form.is_valid()
    chosen = Message.objects.filter(id__in=form.cleaned_data.get("ids", []))
    if not is_valid:
        return confirmation.show(feed, request, name, chosen, form)
    _perform_once(request, name, chosen, form.cleaned_data)
    subjects = list(chosen.values_list("subject", flat=True).distinct()[:2])
    return redirect("admin:timeline", *subjects) if len(subjects) == 1 else redirect("admin:index")


def _perform_once(
    request: HttpRequest, name: str, chosen: MessageQuerySet, given: dict[str, Any]
) -> None:
    """A browser shows only the answer to the last click, so that must tell what the first did."""
    action, actor = ACTIONS[name], audit.web_user(request)
    submission = keyring.digest("submission", repr((actor.name, name, given)))
    with global_lock.turn(submission, WAIT_FOR_THE_FIRST_CLICK_SECONDS) as has_turn:
        if not has_turn:
            messages.info(request, _("This is still being done. The audit log will list its rows."))
        elif first := _recorded(submission, given["seen_at"]):
            twice = _("It was sent twice, and done once.")
            messages.success(request, f"{worded(action.done(audit.count_rows(first)))} {twice}")
        else:
            steps = action.perform(action.eligible(chosen).order_by("id"), given)
            note = given.get("note", "")
            done = audit.record_each(actor, action.deed, steps, note, submission)
            _report(request, action, done, chosen, given)


def _report(
    request: HttpRequest,
    action: Action,
    done: list[int],
    chosen: MessageQuerySet,
    given: dict[str, Any],
) -> None:
    if done:
        messages.success(request, worded(action.done(len(done))))
    if action.if_still_open and (still_open := chosen.filter(id__in=done).open().count()):
        messages.warning(request, worded(action.if_still_open(still_open)))

    untouched = set(given["ids"]) - set(done)
    left_out = action.left_out(chosen.filter(id__in=untouched), given).values_list("id", flat=True)
    if left_out:
        words = counted(
            "{count} superseded row was left out.",
            "{count} superseded rows were left out.",
            len(left_out),
        )
        messages.info(request, worded(words))
        untouched -= set(left_out)
    if untouched:
        words = counted(
            "{count} row was left alone: it has changed since you saw it.",
            "{count} rows were left alone: they have changed since you saw them.",
            len(untouched),
        )
        who_else = _who_else(request, chosen.filter(id__in=untouched), given)
        messages.warning(request, f"{worded(words)} {who_else}".strip())


def _who_else(request: HttpRequest, rows: MessageQuerySet, given: dict[str, Any]) -> str:
    deeds = AuditEntry.objects.filter(
        at__gte=given["seen_at"],
        phrases__action__code__in=[code_of(action.deed) for action in ACTIONS.values()],
        links__subject__in=rows.values("subject"),
    )
    latest = deeds.exclude(actor=request.user.get_username()).order_by("id").last()
    if latest is None:
        return ""
    return _("{user} chose “{action}” at {time}.").format(
        user=latest.actor, action=worded(phrase_in(latest, "action")), time=wording.clock(latest.at)
    )


def _recorded(submission: str, seen_at: datetime) -> AuditEntry | None:
    since = seen_at - timedelta(minutes=1)  # the database's clock may be behind ours
    return AuditEntry.objects.filter(at__gte=since, submission=submission).first()
