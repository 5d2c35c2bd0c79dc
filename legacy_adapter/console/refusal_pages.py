"""The screen that reveals or downloads the content of a refused request."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console.pages import RevealForm, page
from inbox.phrases import phrase
from inbox.text import charsets
from legacy_adapter.intake.refused.capture import Capture
from legacy_adapter.models import RefusedRequest

CHARACTERS_SHOWN = 100_000


def reveal(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.REVEAL)
    row = get_object_or_404(RefusedRequest, pk=pk)
    form = RevealForm(request.POST if request.method == "POST" else None)
    capture = Capture.of(row)
    template = "hospital/reveal_refusal.html"
    title = _("Refused request {id}: personal data").format(id=row.pk)
    if not form.is_valid():
        return page(request, template, title, row=row, form=form, can_download=bool(capture))

    actor, reason = audit.web_user(request), form.cleaned_data["reason"]
    if capture and "download" in request.POST:
        audit.record(actor, phrase("download refused request"), row.name, reason)
        ending = "http" if capture.head["method"] else "hl7"
        name = f"refused-{row.pk}{'-incomplete' if row.gap else ''}.{ending}"
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(capture.as_file(), "application/octet-stream", headers=headers)
    audit.record(actor, phrase("reveal"), row.name, reason)
    text = _as_text(capture) if capture else "\n\n".join(text for _number, text in row.parts or [])
    return page(
        request,
        template,
        title,
        row=row,
        text=text[:CHARACTERS_SHOWN].encode(errors="replace").decode(),
        is_longer=len(text) > CHARACTERS_SHOWN,
        left_out=capture.head["left_out"] if capture else [],
    )


def _as_text(capture: Capture) -> str:
    """Decode the request for the screen. Bytes that do not fit its charset appear as escapes."""
    body = capture.body_as_sent()
    text = body.decode(errors="backslashreplace")
    with suppress(LookupError, UnicodeDecodeError):
        text = charsets.decode(body, capture.head["charset"] or capture.possible_routes[0].charset)
    return capture.head_as_sent() + text
