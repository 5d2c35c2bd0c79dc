"""Taking refused requests in, or dismissing them: the confirmation, and what came of it."""

from collections import defaultdict

from django import forms
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.intake import Receipt
from inbox.phrases import worded
from legacy_adapter import settling
from legacy_adapter.models import RefusedRequest, RefusedRequestQuerySet, State
from legacy_adapter.refused.alerting import SCREEN

ACTIONS = {"take-in": gettext_lazy("Take in now"), "dismiss": gettext_lazy("Dismiss")}
ALREADY = {
    State.TAKEN_IN: gettext_lazy("Already taken in, and left alone."),
    State.DISMISSED: gettext_lazy("Already dismissed, and left alone."),
}
ROWS_LISTED = 50
CAUSES_SHOWN = 10


class NoteForm(forms.Form):
    note = forms.CharField(
        label=gettext_lazy("Note"),
        required=False,
        max_length=500,
        help_text=gettext_lazy("It goes into the audit log, under your name."),
    )


def confirm(
    request: HttpRequest, action: str, chosen: RefusedRequestQuerySet, form: NoteForm | None = None
) -> HttpResponse:
    waiting = chosen.waiting().without_content().order_by("pk")
    rows = list(waiting.filter(gap="") if action == "take-in" else waiting)
    return page(
        request,
        "hospital/settle_refusals.html",
        str(ACTIONS[action]),
        action=action,
        rows=rows,
        listed=rows[:ROWS_LISTED],
        left_alone=chosen.count() - len(rows),
        unproven=sum(not row.is_proven for row in rows),
        form=form or NoteForm(),
    )


def settle(request: HttpRequest, action: str) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND)
    if action not in ACTIONS:
        raise Http404
    is_confirmed = request.method == "POST"
    given = (request.POST if is_confirmed else request.GET).getlist("id")
    ids = sorted({int(each) for each in given if each.isdecimal() and len(each) < 19})
    form = NoteForm(request.POST if is_confirmed else None)
    if not form.is_valid():
        return confirm(request, action, RefusedRequest.objects.filter(pk__in=ids), form)
    (_take_in if action == "take-in" else _dismiss)(request, ids, form.cleaned_data["note"])
    return redirect(SCREEN)


def _dismiss(request: HttpRequest, ids: list[int], note: str) -> None:
    done = len(settling.dismiss(ids, audit.web_user(request), note))
    if done:
        words = ngettext("Dismissed {count} request.", "Dismissed {count} requests.", done)
        messages.success(request, words.format(count=done))
    if rest := len(ids) - done:
        words = ngettext(
            "{count} request no longer waited.", "{count} requests no longer waited.", rest
        )
        messages.info(request, words.format(count=rest))


def _take_in(request: HttpRequest, ids: list[int], note: str) -> None:
    taken, left = [], defaultdict(list)
    for pk in ids:
        try:
            taken.append(settling.take_in(pk, audit.web_user(request), note))
        except settling.AlreadySettled as settled:
            left[messages.INFO, str(ALREADY[settled.args[0]])].append(pk)
        except settling.NotTakenIn as cause:
            words = _("Not taken in. {cause}").format(cause=worded(str(cause)))
            left[messages.ERROR, words].append(pk)
    if taken:
        messages.success(request, _on_taken(taken))
    for (level, words), pks in list(left.items())[:CAUSES_SHOWN]:
        about = (
            _("Request {id} and {count} more: {outcome}")
            if pks[1:]
            else _("Request {id}: {outcome}")
        )
        messages.add_message(
            request, level, about.format(id=pks[0], count=len(pks) - 1, outcome=words)
        )
    if (rest := len(left) - CAUSES_SHOWN) > 0:
        words = ngettext(
            "{count} more cause kept others from being taken in.",
            "{count} more causes kept others from being taken in.",
            rest,
        )
        messages.error(request, words.format(count=rest))


def _on_taken(taken: list[list[Receipt]]) -> str:
    repeats = [receipt.is_repeat for receipts in taken for receipt in receipts]
    new, repeated = repeats.count(False), repeats.count(True)
    stored = ngettext("{count} new message", "{count} new messages", new).format(count=new)
    words = ngettext(
        "Took in {count} request, with {messages}.",
        "Took in {count} requests, with {messages}.",
        len(taken),
    ).format(count=len(taken), messages=stored)
    had_come = ngettext(
        "{count} had come again meanwhile, and was not stored twice.",
        "{count} had come again meanwhile, and were not stored twice.",
        repeated,
    ).format(count=repeated)
    return f"{words} {had_come}" if repeated else words


admin.site.add_screen("settle_refused", "refused/<slug:action>/", settle)  # type: ignore[attr-defined]
