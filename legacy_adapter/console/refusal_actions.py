"""Taking refused requests in, or dismissing them: the confirmation, and what came of it."""

from collections import Counter, defaultdict

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.phrases import worded
from legacy_adapter.models import RefusedRequest, RefusedRequestQuerySet, State
from legacy_adapter.repairs.refused import decisions, rereading, since_refusal
from legacy_adapter.repairs.refused.alerting import SCREEN
from legacy_adapter.repairs.refused.since_refusal import Finding

ACTIONS = {"take-in": gettext_lazy("Take in now"), "dismiss": gettext_lazy("Dismiss")}
ALREADY_SETTLED = {
    State.TAKEN_IN: gettext_lazy("Already taken in, and left alone."),
    State.DISMISSED: gettext_lazy("Already dismissed, and left alone."),
    State.SUPERSEDED: gettext_lazy(
        "All that it holds has been imported, sent again or closed meanwhile, so nothing was "
        "taken in."
    ),
}
ROWS_LISTED = 50
CAUSES_SHOWN = 10
MOST_ID_DIGITS = 18  # more might not fit a bigint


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
    listed, superseded = rows[:ROWS_LISTED], chosen.filter(state=State.SUPERSEDED).count()
    return page(
        request,
        "hospital/settle_refusals.html",
        str(ACTIONS[action]),
        action=action,
        rows=rows,
        listed=listed,
        forecasts=[_forecast(row) for row in listed] if action == "take-in" else [],
        superseded=superseded,
        left_alone=chosen.count() - len(rows) - superseded,
        unproven=len([row for row in rows if not row.is_proven]),
        form=form or NoteForm(),
    )


def settle(request: HttpRequest, action: str) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND)
    if action not in ACTIONS:
        raise Http404
    is_confirmed = request.method == "POST"
    given = (request.POST if is_confirmed else request.GET).getlist("id")
    ids = sorted({int(each) for each in given if each.isdecimal() and len(each) <= MOST_ID_DIGITS})
    form = NoteForm(request.POST if is_confirmed else None)
    if not form.is_valid():
        return confirm(request, action, RefusedRequest.objects.filter(pk__in=ids), form)
    if action == "take-in":
        _take_in(request, ids, form.cleaned_data["note"])
    else:
        _dismiss(request, ids, form.cleaned_data["note"])
    return redirect(SCREEN)


def _forecast(row: RefusedRequest) -> tuple[RefusedRequest, str, bool]:
    """The request, what taking it in would do now, and whether it can be corrected."""
    try:
        reception = decisions.read_to_take_in(row)
    except rereading.NotTakenIn as why:
        return row, worded(str(why)), rereading.is_correctable(row)
    findings = since_refusal.judge(row, rereading.values_in(reception))
    return row, " ".join(describe_findings(findings)), False


def describe_findings(findings: list[Finding]) -> list[str]:
    """A sentence for each kind of finding, with the number of its dispatches."""
    return [
        ngettext("{count} dispatch. {finding}", "{count} dispatches. {finding}", count).format(
            count=count, finding=worded(finding.value)
        )
        for finding, count in Counter(findings).items()
    ]


def _dismiss(request: HttpRequest, ids: list[int], note: str) -> None:
    done = len(decisions.dismiss(ids, audit.web_user(request), note))
    if done:
        words = ngettext("Dismissed {count} request.", "Dismissed {count} requests.", done)
        messages.success(request, words.format(count=done))
    if rest := len(ids) - done:
        words = ngettext(
            "{count} request no longer waited.", "{count} requests no longer waited.", rest
        )
        messages.info(request, words.format(count=rest))


def _take_in(request: HttpRequest, ids: list[int], note: str) -> None:
    taken = []
    left = defaultdict(list)  # the other requests' ids, by the level and text of their message
    for pk in ids:
        try:
            taken.append(decisions.take_in(pk, audit.web_user(request), note))
        except decisions.AlreadySettled as settled:
            left[messages.INFO, str(ALREADY_SETTLED[settled.args[0]])].append(pk)
        except rereading.NotTakenIn as cause:
            words = _("Not taken in. {cause}").format(cause=worded(str(cause)))
            left[messages.ERROR, words].append(pk)
    if taken:
        report_taken(request, taken)
    for (level, words), pks in list(left.items())[:CAUSES_SHOWN]:
        about = _("Request {id}: {outcome}")
        if len(pks) > 1:
            about = _("Request {id} and {count} more: {outcome}")
        text = about.format(id=pks[0], count=len(pks) - 1, outcome=words)
        messages.add_message(request, level, text)
    rest = len(left) - CAUSES_SHOWN
    if rest > 0:
        words = ngettext(
            "{count} more cause kept others from being taken in.",
            "{count} more causes kept others from being taken in.",
            rest,
        )
        messages.error(request, words.format(count=rest))


def report_taken(request: HttpRequest, taken: list[list[Finding]]) -> None:
    """Tell the operator what became of the dispatches of these requests."""
    findings = [finding for each in taken for finding in each]
    skipped = [finding for finding in findings if finding.is_skipped]
    if new := len(findings) - len(skipped):
        count = len([each for each in taken if not all(finding.is_skipped for finding in each)])
        stored = ngettext("{count} new message", "{count} new messages", new).format(count=new)
        words = ngettext(
            "Took in {count} request, with {messages}.",
            "Took in {count} requests, with {messages}.",
            count,
        )
        messages.success(request, words.format(count=count, messages=stored))
    without_number = [finding for finding in findings if finding is Finding.PATIENT_CHANGED]
    for sentence in describe_findings(skipped + without_number):
        messages.warning(request, sentence)
