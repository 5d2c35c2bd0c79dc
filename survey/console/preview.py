"""A version of a form as a patient sees it, with the scores and urgency that answers would get."""

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import pgettext, pgettext_lazy
from django.views.decorators.csrf import csrf_exempt

from inbox.access import permissions
from inbox.phrases import joined, worded
from survey.console.follow_ups import DOUBTS
from survey.models import Questionnaire
from survey.page import form_page
from survey.page.filled_form import FilledForm
from survey.questions.marks import findings

SALT = "marks to preview"
STATUS = pgettext_lazy("patient", "This is a preview. Nothing is stored.")


def url_of(version: Questionnaire, marks: list[str]) -> str:
    """The address of a preview with unsaved marks. They are in the path, which posts keep."""
    signed = signing.dumps(marks, salt=SALT, compress=True)
    return reverse("admin:preview", args=[version.form_id, version.version, signed])


@csrf_exempt  # it changes nothing, and the patient's page sends no origin
def show(request: HttpRequest, pk: int, number: int, signed: str = "") -> HttpResponse:
    permissions.require(request, "survey.view_form")
    version = get_object_or_404(Questionnaire, form=pk, version=number)
    try:
        marks = signing.loads(signed, salt=SALT) if signed else version.urgent_answers
    except signing.BadSignature:
        raise Http404 from None
    filled = FilledForm(request, version, marks, consents=[])
    if filled.is_autosave:
        return form_page.reply_to_autosave(filled, STATUS)
    markable = filled.markable
    is_sent = filled.is_send and not filled.sheet.faults
    found = findings.find_urgent(markable, filled.sheet, marks, is_final=True) if is_sent else {}
    context = {
        "version": version,
        "marks": [markable.words_for(mark) for mark in filter(markable.has, marks)],
        "are_unsaved": set(marks) != set(version.urgent_answers),
        "results": _results(filled, is_urgent=bool(found)) if is_sent else [],
        "found": [(words, DOUBTS[doubt] if doubt else "") for words, doubt in found.items()],
    }
    # Worded here, in the console's language: the page around it speaks the patient's.
    preview = render_to_string("survey/preview.html", context)
    return form_page.show(filled, version.form.title, STATUS, preview=preview)


def _results(filled: FilledForm, is_urgent: bool) -> list[tuple[str, object]]:
    sheet, absent = filled.sheet, pgettext("preview", "absent")
    rows: list[tuple[str, object]] = [
        ("score", absent if sheet.score is None else sheet.score),
        ("urgent", pgettext("preview", "yes") if is_urgent else pgettext("preview", "no")),
    ]
    for link_id, item in filled.items.items():
        if item.is_computed and link_id not in sheet.spare:
            words = worded(joined(", ", map(item.words_for, sheet.answers.get(link_id, []))))
            value = sheet.scores.get(link_id, words or absent)
            rows.append((f"{item.label} ({link_id})", value))
    return rows
