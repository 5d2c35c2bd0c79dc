"""A version of a form as a patient sees it, with the scores that answers to it would get."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.translation import pgettext, pgettext_lazy
from django.views.decorators.csrf import csrf_exempt

from inbox.access import permissions
from inbox.phrases import joined, worded
from survey.models import Questionnaire
from survey.page import form_page
from survey.page.sitting import Sitting

STATUS = pgettext_lazy("patient", "This is a preview. Nothing is stored.")


@csrf_exempt  # it changes nothing, and the patient's page sends no origin
def show(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    permissions.require(request, "survey.view_form")
    version = get_object_or_404(Questionnaire, form=pk, version=number)
    sitting = Sitting(request, version, version.urgent_answers, consents=[])
    if sitting.is_sync:
        return form_page.sync(sitting, STATUS)
    results = _results(sitting) if sitting.is_send and not sitting.sheet.faults else []
    # Worded here, in the console's language: the page around it speaks the patient's.
    preview = render_to_string("survey/preview.html", {"version": version, "results": results})
    return form_page.show(sitting, version.form.title, STATUS, preview=preview)


def _results(sitting: Sitting) -> list[tuple[str, object]]:
    sheet, absent = sitting.sheet, pgettext("preview", "absent")
    rows: list[tuple[str, object]] = [
        ("score", absent if sheet.score is None else sheet.score),
        ("urgent", pgettext("preview", "yes") if sitting.is_urgent else pgettext("preview", "no")),
    ]
    for link_id, item in sitting.items.items():
        if item.is_computed and link_id not in sheet.spare:
            words = worded(joined(", ", map(item.words_for, sheet.answers.get(link_id, []))))
            value = sheet.scores.get(link_id, words or absent)
            rows.append((f"{item.label} ({link_id})", value))
    return rows
