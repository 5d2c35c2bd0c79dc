"""One refused request: its facts, its content, and taking it in or dismissing it."""

from collections import defaultdict
from contextlib import suppress

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.console.timeline import RevealForm
from inbox.text import charsets
from legacy_adapter import profile, settling
from legacy_adapter.models import RefusedRequest, RefusedRequestQuerySet, State
from legacy_adapter.refused.alerting import SCREEN
from legacy_adapter.refused.capture import Capture

DEEDS = {"take-in": "Take in now", "dismiss": "Dismiss"}
ROWS_LISTED = 50
CHARACTERS_SHOWN = 100_000


class NoteForm(forms.Form):
    note = forms.CharField(
        required=False, max_length=500, help_text="It goes into the audit log, under your name."
    )


def show(request: HttpRequest, row: RefusedRequest | None) -> HttpResponse:
    if row is None:
        raise Http404
    return page(request, "hospital/refusal.html", str(row), row=row)


def reveal(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.REVEAL)
    row = get_object_or_404(RefusedRequest, pk=pk)
    form, capture = RevealForm(request.POST if request.method == "POST" else None), Capture.of(row)
    template, title = "hospital/reveal_refusal.html", f"{row}: personal data"
    if not form.is_valid():
        return page(request, template, title, row=row, form=form, can_download=bool(capture))

    actor, reason = audit.web_user(request), form.cleaned_data["reason"]
    if capture and "download" in request.POST:
        audit.record(actor, "download refused request", str(row), reason)
        ending = "http" if capture.head["method"] else "hl7"
        name = f"refused-{row.pk}{'-incomplete' if row.gap else ''}.{ending}"
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(capture.as_file(), "application/octet-stream", headers=headers)
    audit.record(actor, "reveal", str(row), reason)
    text = _as_text(capture) if capture else "\n\n".join(text for _, text in row.parts or [])
    return page(
        request,
        template,
        title,
        row=row,
        text=text[:CHARACTERS_SHOWN].encode(errors="replace").decode(),
        is_longer=len(text) > CHARACTERS_SHOWN,
        left_out=capture.head["left_out"] if capture else [],
    )


def confirm(
    request: HttpRequest, deed: str, chosen: RefusedRequestQuerySet, form: NoteForm | None = None
) -> HttpResponse:
    waiting = chosen.waiting().without_content().order_by("pk")
    rows = list(waiting.filter(gap="") if deed == "take-in" else waiting)
    return page(
        request,
        "hospital/settle_refusals.html",
        DEEDS[deed],
        deed=deed,
        rows=rows,
        listed=rows[:ROWS_LISTED],
        left_alone=chosen.count() - len(rows),
        unproven=sum(not row.is_proven for row in rows),
        form=form or NoteForm(),
    )


def settle(request: HttpRequest, deed: str) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND)
    if deed not in DEEDS:
        raise Http404
    is_confirmed = request.method == "POST"
    given = (request.POST if is_confirmed else request.GET).getlist("id")
    ids = sorted({int(each) for each in given if each.isdecimal() and len(each) < 19})
    form = NoteForm(request.POST if is_confirmed else None)
    if not form.is_valid():
        return confirm(request, deed, RefusedRequest.objects.filter(pk__in=ids), form)
    (_take_in if deed == "take-in" else _dismiss)(request, ids, form.cleaned_data["note"])
    return redirect(SCREEN)


def _dismiss(request: HttpRequest, ids: list[int], note: str) -> None:
    done = len(settling.dismiss(ids, audit.web_user(request), note))
    if done:
        messages.success(request, f"Dismissed {done} request(s).")
    if done < len(ids):
        messages.info(request, f"{len(ids) - done} request(s) no longer waited.")


def _take_in(request: HttpRequest, ids: list[int], note: str) -> None:
    taken, left = [], defaultdict(list)
    for pk in ids:
        try:
            taken.append(settling.take_in(pk, audit.web_user(request), note))
        except settling.AlreadySettled as settled:
            state = State(settled.args[0]).label.lower()
            left[messages.INFO, f"Already {state}, and left alone."].append(pk)
        except settling.NotTakenIn as cause:
            left[messages.ERROR, f"Not taken in. {cause}"].append(pk)
    if taken:
        repeats = [receipt.is_repeat for receipts in taken for receipt in receipts]
        words = f"Took in {len(taken)} request(s), with {repeats.count(False)} new message(s)."
        had_come = f" {sum(repeats)} had come again meanwhile, and were not stored twice."
        messages.success(request, words + had_come * any(repeats))
    for (level, words), pks in list(left.items())[:10]:
        which = f"Request {pks[0]}" + f" and {len(pks) - 1} more" * (len(pks) > 1)
        messages.add_message(request, level, f"{which}: {words}")
    if len(left) > 10:
        messages.error(request, f"{len(left) - 10} more causes kept others from being taken in.")


def _as_text(capture: Capture) -> str:
    """What fits no charset that it may be in is shown as escapes."""
    current, body = profile.current(), capture.body_as_sent()
    routes = current.routes_at(capture.head["path"]) or current.routes
    text = body.decode(errors="backslashreplace")
    with suppress(LookupError, UnicodeDecodeError):
        text = charsets.decode(body, capture.head["charset"] or routes[0].charset)
    return capture.head_as_sent() + text
