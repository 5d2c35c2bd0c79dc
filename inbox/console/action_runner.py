"""Carrying out a confirmed action once, however often its form is sent, and saying what it did."""

from datetime import datetime, timedelta

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from inbox import requeue
from inbox.access import audit, permissions
from inbox.background import global_lock
from inbox.console import confirmation, wording
from inbox.console.actions import ACTIONS, Action, Given, GiveUp, Requeue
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
        return confirmation.show(feed, request, name, confirmation.select_from_address(request.GET))

    form = ACTIONS[name].form(request.POST)
    is_valid = form.is_valid()
    chosen = Message.objects.filter(id__in=form.cleaned_data.get("ids", []))
    if not is_valid:
        return confirmation.show(feed, request, name, chosen, form)
    _perform_once(request, name, chosen, form.cleaned_data)
    subjects = list(chosen.values_list("subject", flat=True).distinct()[:2])
    return redirect("admin:timeline", *subjects) if len(subjects) == 1 else redirect("admin:index")


def _perform_once(request: HttpRequest, name: str, chosen: MessageQuerySet, given: Given) -> None:
    """A browser shows only the answer to the last click, so that must tell what the first did."""
    action, actor = ACTIONS[name], audit.web_user(request)
    submission = keyring.digest("submission", repr((actor.name, name, given)))
    since = given["seen_at"] - timedelta(minutes=1)  # the database's clock may be behind ours
    with global_lock.try_to_hold(submission, WAIT_FOR_THE_FIRST_CLICK_SECONDS) as is_locked:
        if not is_locked:
            messages.info(request, _("This is still being done. The audit log will list its rows."))
        elif first := AuditEntry.objects.filter(at__gte=since, submission=submission).first():
            twice = _("It was sent twice, and done once.")
            messages.success(request, f"{worded(action.report(audit.count_rows(first)))} {twice}")
        else:
            steps = action.perform(action.select(chosen).order_by("id"), given)
            note = given.get("note", "")
            done = audit.record_each(actor, action.audit_action, steps, note, submission)
            _report_done(request, action, done)
            _report_untouched(request, action, set(given["ids"]) - set(done), given)


def _report_done(request: HttpRequest, action: Action, ids: list[int]) -> None:
    if ids:
        messages.success(request, worded(action.report(len(ids))))
    if isinstance(action, GiveUp) and (count := Message.objects.open().filter(id__in=ids).count()):
        words = counted(
            "{count} of them is with a worker. It becomes DEAD when that attempt ends, unless it "
            "succeeds.",
            "{count} of them are with a worker. They become DEAD when that attempt ends, unless it "
            "succeeds.",
            count,
        )
        messages.warning(request, worded(words))


def _report_untouched(request: HttpRequest, action: Action, ids: set[int], given: Given) -> None:
    left_out: set[int] = set()
    if isinstance(action, Requeue) and not given["include_superseded"]:
        superseded = requeue.find_superseded(Message.objects.filter(id__in=ids))
        left_out = set(superseded.values_list("id", flat=True))
    if left_out:
        words = counted(
            "{count} superseded row was left out.",
            "{count} superseded rows were left out.",
            len(left_out),
        )
        messages.info(request, worded(words))
    if changed := ids - left_out:
        words = counted(
            "{count} row was left alone: it has changed since you saw it.",
            "{count} rows were left alone: they have changed since you saw them.",
            len(changed),
        )
        colleague = _name_who_else_acted(request, changed, given["seen_at"])
        messages.warning(request, f"{worded(words)} {colleague}".strip())


def _name_who_else_acted(request: HttpRequest, ids: set[int], since: datetime) -> str:
    entries = AuditEntry.objects.filter(
        at__gte=since,
        phrases__action__code__in=[code_of(action.audit_action) for action in ACTIONS.values()],
        links__subject__in=Message.objects.filter(id__in=ids).values("subject"),
    )
    latest = entries.exclude(actor=request.user.get_username()).order_by("id").last()
    if latest is None:
        return ""
    return _("{user} chose “{action}” at {time}.").format(
        user=latest.actor,
        action=worded(phrase_in(latest, "action")),
        time=wording.format_time(latest.at),
    )
