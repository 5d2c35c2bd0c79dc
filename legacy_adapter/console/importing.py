"""Importing dispatches: choose a file, see what it would do, and confirm."""

from dataclasses import asdict

from django import forms
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console.pages import form_page, page
from inbox.phrases import phrase, worded
from inbox.text.cells import UnreadableFile
from legacy_adapter.console import sealed_parts
from legacy_adapter.console.uploads import Upload
from legacy_adapter.repairs.files import cautions, doubts, importing, listing
from legacy_adapter.repairs.files.plan import Plan, make_plan
from legacy_adapter.vocabulary import REQUIRED
from survey.console.masks import mask

NO_ANSWER = phrase("The server did not answer, or your login has ended.")
ROWS_SHOWN = 10
MOST_ROWS = 10_000  # they wait in the page. The command takes more.


class DispatchesUpload(Upload):
    no_notice = forms.BooleanField(label=gettext_lazy("Message no patient"), required=False)


class Progress(forms.Form):
    """What the page's script has counted of the earlier parts. It only goes into the wording."""

    imported = forms.IntegerField(min_value=0, max_value=MOST_ROWS)
    skipped = forms.IntegerField(min_value=0, max_value=MOST_ROWS)


def show(request: HttpRequest) -> HttpResponse:
    permissions.require(request, permissions.MEND)
    if "part" in request.POST:
        return _run(request)
    upload = DispatchesUpload(
        request.POST or None,
        request.FILES or None,
        needed=REQUIRED,
        most_rows=MOST_ROWS,
    )
    if upload.is_valid():
        try:
            plan = make_plan(*upload.content(), not upload.cleaned_data["no_notice"], MOST_ROWS)
            if not plan.errors:
                return _preview(request, plan)
            causes = [*listing.in_words(plan.errors), *plan.listing.remarks()]
        except UnreadableFile as error:
            causes = list(error.args)
        upload.reject([phrase("Nothing was imported."), *causes])
    return form_page(request, _("Import dispatches"), upload, _("Preview"))


def _preview(request: HttpRequest, plan: Plan) -> HttpResponse:
    doubted = doubts.about(plan)
    parts = [sealed_parts.seal(request, part) for part in importing.parts_of(plan, doubted)]
    if sum(map(len, parts)) > 0.95 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        raise UnreadableFile(phrase("The rows are too long for this page. Split the file."))
    notified = {entry.line for entry in plan.notified}
    rows = [
        {
            "line": entry.line,
            "message": entry.message,
            "patient": mask(entry.message.patient_number, last=2),
            "name": mask(entry.message.text("patNm"), first=1),
            "phone": mask(entry.message.text("mblNo"), last=4),
            "due": entry.time.moment,
            "is_skipped": entry.line in plan.skipped,
            "is_notified": entry.line in notified,
        }
        for entry in plan.entries[:ROWS_SHOWN]
    ]
    context = {"plan": plan, "cautions": cautions.about(plan), "rows": rows, "parts": parts}
    return page(
        request,
        "hospital/import_preview.html",
        _("Import dispatches"),
        **context,
        doubts=doubted,
        if_lost=importing.Counts().broken_off(NO_ANSWER),
    )


def _run(request: HttpRequest) -> HttpResponse:
    """The page's script sends one part at a time. Without it, all come at once."""
    parts = (sealed_parts.unseal(request, text) for text in request.POST.getlist("part"))
    counts, cause = importing.Counts(), ""
    try:
        list(importing.run(parts, audit.web_user(request), counts, "force" in request.POST))
    except importing.BrokenOff as error:
        cause = str(error)
    total = _with_earlier_parts(request, counts)
    words = worded(total.broken_off(cause) if cause else str(total))
    if request.accepts("text/html"):
        return page(
            request,
            "hospital/import_end.html",
            _("Import dispatches"),
            words=words,
            is_whole=not cause,
        )
    if_lost = worded(total.broken_off(NO_ANSWER))  # for when the next part gets no answer
    return JsonResponse({**asdict(counts), "cause": cause, "words": words, "if_lost": if_lost})


def _with_earlier_parts(request: HttpRequest, counts: importing.Counts) -> importing.Counts:
    progress = Progress(request.POST)
    if not progress.is_valid():
        return counts
    earlier = importing.Counts(**progress.cleaned_data)
    return importing.Counts(earlier.imported + counts.imported, earlier.skipped + counts.skipped)


admin.site.add_screen("import_dispatches", "import-dispatches/", show)  # type: ignore[attr-defined]
